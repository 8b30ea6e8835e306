"""Times the guard on commands of many shapes at 250 kB and 1 MB. None of them is run.

Usage: python benches/guard/scaling.py PAVEO
"""

import sys
import time

from judge import judge

# A start, a unit to repeat (with `#` as a counter), and an end.
SHAPES = {
    "one word": ("echo ", "a", ""),
    "here-document": ("cat > f <<E\n", "a line of $text\n", "E"),
    "many words": ("echo", " a", ""),
    "many commands": ("", "git status; ", ""),
    "and-or list": ("", "a && b || ", "c"),
    "pipeline": ("", "a | ", "a"),
    "substitutions": ("echo ", "$(a)", ""),
    "assignments": ("", "v#=a; ", ""),
    "distinct files": ("cat", " file#", ""),
    "deep path": ("cat ", "a/", ""),
    "flag cluster": ("git push -", "v", ""),
    "SQL": ("psql -c '", "select 1; ", "'"),
    "Python": ("python -c '", "print(1); ", "'"),
    "nested calls": ("python -c '", "open(", "'"),
    "open brackets": ("", "$(", ""),
    "braces": ("echo ", "{a,b}", ""),
    "growing variable": ("", "v=$v.; ", ""),
    "growing directory": ("", "cd a; cat b; ", ""),
    "in and out": ("", "cd a; cat b#; cd ..; ", ""),
    "many folders": ("", "a && cd /d#; cat b; ", ""),
    "deep folder": ("cd " + "a/" * 2000 + "; cat", " f#", ""),
    "up and down": ("cat ", "a/../", ""),
    "globs": ("cat", " f#*", ""),
    "one long glob": ("cat .", "*e", ""),
    "deletes": ("rm -rf", " d#/build", ""),
    "new folders": ("", "mkdir d#; rm -r d#; ", ""),
    "moves": ("", "mv /usr d#; cat a; ", ""),
    "written files": ("", "echo a > f#; sh f#; ", ""),
    "appends": ("", "echo a >> f; cat f | cat; ", ""),
    "functions": ("", "f#() { a; }; ", ""),
    "aliases": ("", "alias a#=b; ", ""),
    "branches": ("", "if a; then v=#; fi; echo $v; ", ""),
    "long loop": ("for a in", " #", "; do cat $a; done"),
    "many flags": ("git push", " -v --a", ""),
    "many options": ("kubectl", " -a b", ""),
    "find": ("find .", " -name a# -o", " -print"),
    "xargs": ("echo", " #", " | xargs cat"),
    "wrappers": ("", "env ", "a"),
    "settings": ("env", " v#=a", " a"),
    "SQL words": ("psql -c '", "db drop with ", "'"),
    "Python loops": ("python -c '", "for a in [b, c]: a = a + a\n", "'"),
    "Python brackets": ("python -c '", "[", "'"),
    "Python commands": ("python -c '", 'run("a #");', "'"),
    "Perl": ("perl -e '", "s/a;q(", "'"),
    "patch": ("git apply <<E\n", "+++ b/f#\n", "E"),
    "nested loops": ("for a in 1 2 3 4; do " * 16, "cat $a#; ", "done; " * 16),
}


def main() -> None:
    with judge(sys.argv[1]) as verdict:
        verdict("true")
        for name, (start, unit, end) in SHAPES.items():
            row = f"{name:18}"
            for size in (250_000, 1_000_000):
                count = size // len(unit.replace("#", "12345"))
                units = (unit.replace("#", f"{number:05x}") for number in range(count))
                command = start + "".join(units) + end
                began = time.perf_counter()
                rule = verdict(command)
                row += f"{(time.perf_counter() - began) * 1000:8.0f} ms {rule:12}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
