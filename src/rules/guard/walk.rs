//! Following a script as a shell would, down every branch, with nothing run.
//!
//! Each step takes its standard input and returns its standard output, as far as they are known,
//! so that text is judged where something runs it and nowhere else.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::delete::Folders;
use super::files::Touch;
use super::scope::{Changes, Scope};
use super::site::Site;
use super::syntax::{self, Node, Redirect, Word};
use super::value::{ITEM, UNKNOWN, UNREAD, Value};
use super::{Guard, Judged, Objection, Place, TOO_COMPLEX, UNPARSABLE};

const DEEPEST_WALK: usize = 96;
/// Loops, variables and braces can multiply a command. The work allowed, in bytes handled, is
/// linear in its size all the same.
const WORK_PER_BYTE: usize = 48;
const LEAST_WORK: usize = 4 << 20;

pub struct Walk<'g, 'p> {
    pub guard: &'g Guard,
    pub site: Site<'p>,
    pub scope: Scope,
    pub aliases: HashMap<String, String>,
    /// What the command itself has written, by path, in case it goes on to run it.
    pub written: HashMap<String, Value>,
    /// The paths that have been judged already, each with its working directory.
    pub cleared: HashSet<(String, String, Touch)>,
    pub folders: Folders<'g>,
    /// What `trap` runs when the shell that set it ends.
    pub traps: Vec<String>,
    functions: BTreeMap<String, Function>,
    work_left: usize,
    depth: usize,
    /// Something reads the output.
    pub captured: bool,
    /// The text may not be a command at all, so only a rule can object to it.
    guessing: bool,
}

struct Function {
    body: Rc<Node>,
    called: bool,
    /// How many calls to it are under way.
    active: usize,
}

impl<'g, 'p> Walk<'g, 'p> {
    pub fn new(guard: &'g Guard, place: &Place<'p>, size: usize) -> Self {
        Self {
            guard,
            site: Site::new(*place),
            scope: Scope::default(),
            aliases: HashMap::default(),
            written: HashMap::default(),
            cleared: HashSet::default(),
            folders: Folders::default(),
            traps: Vec::new(),
            functions: BTreeMap::new(),
            work_left: LEAST_WORK + WORK_PER_BYTE * size,
            depth: 0,
            captured: false,
            guessing: false,
        }
    }

    pub fn spend(&mut self, work: usize) -> Judged<'g> {
        self.work_left = self.work_left.checked_sub(work).ok_or(TOO_COMPLEX)?;
        Ok(())
    }

    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Judged<'g, T>) -> Judged<'g, T> {
        if self.depth == DEEPEST_WALK {
            return Err(TOO_COMPLEX);
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn guess<T>(&mut self, step: impl FnOnce(&mut Self) -> Judged<'g, T>) -> Judged<'g, T> {
        let was = std::mem::replace(&mut self.guessing, true);
        let result = self.subshell(step);
        self.guessing = was;
        result
    }

    pub fn cannot_read(&self, objection: Objection<'g>) -> Judged<'g, Value> {
        if self.guessing { Ok(Value::unknown()) } else { Err(objection) }
    }

    pub fn subshell<T>(&mut self, step: impl FnOnce(&mut Self) -> Judged<'g, T>) -> Judged<'g, T> {
        let inherited = self.traps.len();
        let (result, _) = self.aside(|walk| {
            let result = step(walk)?;
            walk.run_traps(inherited).map(|()| result)
        })?;
        Ok(result)
    }

    fn run_traps(&mut self, first: usize) -> Judged<'g> {
        for trap in self.traps.split_off(first) {
            self.deeper(|walk| walk.subshell(|walk| walk.script(&trap, &Value::default())))?;
        }
        Ok(())
    }

    fn aside<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Judged<'g, T>,
    ) -> Judged<'g, (T, Changes)> {
        let checkpoint = self.scope.checkpoint();
        let result = step(self)?;
        Ok((result, self.scope.undo(checkpoint)))
    }

    /// Follows each arm from the same start, when only one of them will run.
    pub fn one_of<T>(
        &mut self,
        arms: impl IntoIterator<Item = T>,
        mut step: impl FnMut(&mut Self, T) -> Judged<'g, Value>,
    ) -> Judged<'g, Value> {
        let arms = arms.into_iter().map(|arm| self.aside(|walk| step(walk, arm)));
        let (outputs, changes): (Vec<_>, Vec<_>) = arms.collect::<Judged<_>>()?;
        let copied = self.scope.merge(changes, &self.site);
        self.spend(copied)?;
        Ok(Value::any_of(outputs))
    }

    fn maybe(&mut self, nodes: &[Node], input: &Value) -> Judged<'g, Value> {
        let (output, changes) = self.aside(|walk| walk.sequence(nodes, input, false))?;
        let copied = self.scope.merge(vec![changes, Changes::new()], &self.site);
        self.spend(copied).map(|()| output)
    }

    pub fn script(&mut self, text: &str, input: &Value) -> Judged<'g, Value> {
        self.spend(text.len())?;
        match syntax::parse(text) {
            Ok(node) => self.node(&node, input),
            Err(_) => self.cannot_read(UNPARSABLE),
        }
    }

    pub fn capture(&mut self, node: &Node, input: &Value) -> Judged<'g, Value> {
        let was = std::mem::replace(&mut self.captured, true);
        let output = self.node(node, input);
        self.captured = was;
        output
    }

    fn node(&mut self, node: &Node, input: &Value) -> Judged<'g, Value> {
        self.spend(4)?;
        self.deeper(|walk| match node {
            Node::Simple(words) => walk.simple(words, input),
            Node::Words(words) => {
                words.iter().try_for_each(|word| walk.text(word, input).map(drop))?;
                Ok(Value::default())
            }
            Node::Sequence(nodes) => walk.sequence(nodes, input, true),
            Node::All(nodes) => {
                let mut output = walk.node(&nodes[0], input)?;
                let rest = walk.maybe(&nodes[1..], input)?;
                walk.print(&mut output, &rest).map(|()| output)
            }
            Node::Any(nodes) => {
                let first = walk.node(&nodes[0], input);
                let rest = nodes[1..].chunks(1).map(|node| walk.maybe(node, input));
                [first].into_iter().chain(rest).collect::<Judged<Vec<_>>>().map(Value::any_of)
            }
            Node::Choice(arms) => walk.one_of(arms, |walk, arm| walk.node(arm, input)),
            Node::Pipeline(stages) => walk.pipeline(stages, input),
            Node::Subshell(body) => walk.subshell(|walk| walk.node(body, input)),
            Node::For { name, items, body } => walk.for_loop(name, items, body, input),
            Node::Function { name, body } => walk.define(name, body),
            Node::Redirected(body, redirects) => walk.redirected(body, redirects, input),
        })
    }

    pub fn print(&mut self, output: &mut Value, more: &Value) -> Judged<'g> {
        if self.captured { self.spend(output.append(more)) } else { Ok(()) }
    }

    /// With `heedless`, each node runs even if the one before it failed.
    fn sequence(&mut self, nodes: &[Node], input: &Value, heedless: bool) -> Judged<'g, Value> {
        let mut output = Value::default();
        for node in nodes {
            let more = self.node(node, input)?;
            if heedless && node.starts_with("cd") {
                self.note_unchecked_cd();
            }
            self.print(&mut output, &more)?;
        }
        Ok(output)
    }

    fn pipeline(&mut self, stages: &[Node], input: &Value) -> Judged<'g, Value> {
        let mut piped = None;
        for stage in stages {
            let input = piped.as_ref().unwrap_or(input);
            piped = Some(self.subshell(|walk| walk.capture(stage, input))?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn for_loop(
        &mut self,
        name: &str,
        items: &[Word],
        body: &Node,
        input: &Value,
    ) -> Judged<'g, Value> {
        let mut output = Value::default();
        for item in self.argvs(items, input)?.into_iter().flatten() {
            self.scope.set(name, item.into());
            let more = self.node(body, input)?;
            self.print(&mut output, &more)?;
        }
        Ok(output)
    }

    fn redirected(
        &mut self,
        body: &Node,
        redirects: &[Redirect],
        input: &Value,
    ) -> Judged<'g, Value> {
        let (mut fed, mut outputs) = (None, Vec::new());
        for redirect in redirects {
            match redirect {
                Redirect::Text(text) => {
                    fed = text.get().map(|text| self.text(text, input)).transpose()?;
                }
                Redirect::Read { file, writable } => {
                    for file in self.argvs(std::slice::from_ref(file), input)?.concat() {
                        self.touch(&file, if *writable { Touch::Edit } else { Touch::Read })?;
                        fed = Some(self.contents(&file)?.unwrap_or_else(|| UNREAD.into()));
                    }
                }
                Redirect::Write { file, stdout, append } => {
                    for file in self.argvs(std::slice::from_ref(file), input)?.concat() {
                        self.touch(&file, Touch::Write)?;
                        outputs.extend(stdout.then_some((file, *append)));
                    }
                }
            }
        }
        let input = fed.as_ref().unwrap_or(input);
        if matches!(body, Node::Simple(words) if words.is_empty()) {
            // `$(<file)`
            return Ok(Value::unknown());
        }
        if outputs.is_empty() {
            return self.node(body, input);
        }
        let output = self.capture(body, input)?;
        for (file, append) in &outputs {
            self.remember(file, &output, *append)?;
        }
        let hidden =
            outputs.iter().all(|(file, _)| file == "/dev/null" || !file.starts_with("/dev/"));
        Ok(if hidden { Value::default() } else { output })
    }

    fn define(&mut self, name: &str, body: &Rc<Node>) -> Judged<'g, Value> {
        // Which of two definitions holds may depend on a branch, so neither goes unjudged.
        self.judge_if_uncalled(name)?;
        self.functions
            .insert(name.into(), Function { body: body.clone(), called: false, active: 0 });
        Ok(Value::default())
    }

    /// Follows a call to one of the script's own functions, if `name` is one.
    pub fn call(
        &mut self,
        name: &str,
        args: &[String],
        input: &Value,
    ) -> Judged<'g, Option<Value>> {
        let Some(function) = self.functions.get_mut(name).filter(|function| function.active < 2)
        else {
            return Ok(None);
        };
        (function.called, function.active) = (true, function.active + 1);
        let (body, outer) = (function.body.clone(), self.scope.get("@").cloned());
        self.spend(outer.as_ref().map_or(0, Value::size))?;
        self.set_arguments(args);
        let output = self.node(&body, input)?;
        self.scope.replace("@", outer);
        if let Some(function) = self.functions.get_mut(name) {
            function.active = function.active.saturating_sub(1);
        }
        Ok(Some(output))
    }

    pub fn set_arguments(&mut self, args: &[String]) {
        self.scope.set("@", args.join(&ITEM.to_string()).into());
    }

    /// Judges what had to wait for the end of the command.
    pub fn finish(&mut self) -> Judged<'g> {
        self.run_traps(0)?;
        // An agent's shell may outlive the command, and a later one may call what this one defines.
        let names: Vec<_> = self.functions.keys().cloned().collect();
        names.iter().try_for_each(|name| self.judge_if_uncalled(name))?;
        self.folders.settle()
    }

    fn judge_if_uncalled(&mut self, name: &str) -> Judged<'g> {
        if self.functions.get(name).is_some_and(|function| !function.called) {
            self.guess(|walk| walk.call(name, &[UNKNOWN.into()], &Value::unknown()))?;
        }
        Ok(())
    }
}
