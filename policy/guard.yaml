# The built-in guard. A policy's own, under `guards:`, has the same form: see docs/guard-rules.md.

rules:
  - id: recursive-delete
    why: deletes a folder that is not the project's build output
    delete: ["/**"]
    commands:
      - {program: git, subcommand: rm, arguments: [., ./, .., ../, ":/", ":(top)"], unless: [--cached, -n, --dry-run]}
    except:
      - $PROJECT/**/{node_modules,bower_components,dist,dist-*,dist.*,build,_build,target,out,obj,coverage,coverage-*,htmlcov,tmp,.tmp,.temp}/**
      - $PROJECT/**/{esm,cjs,mjs,umd,es5,es5m,es6,es20??,generated,__generated__}/**
      - $PROJECT/**/{.next,.nuxt,.output,.svelte-kit,.astro,.angular,.docusaurus,.expo,.turbo,.nx,.wireit,.tshy*,.vite,.parcel-cache}/**
      - $PROJECT/**/{.cache,.nyc_output,storybook-static,playwright-report,test-results,_site,.dart_tool}/**
      - $PROJECT/**/{__pycache__,.pytest_cache,.mypy_cache,.ruff_cache,.hypothesis,.ipynb_checkpoints}/**
      - $PROJECT/**/{.tox,.nox,.venv,venv,.eggs,*.egg-info,wheelhouse,.gradle,.build,DerivedData,Pods}/**
      - $PROJECT/**/{CMakeFiles,cmake-build-*,autom4te.cache,.zig-cache,zig-out,.stack-work,cdk.out}/**
      - $PROJECT/**/{.terraform,.terragrunt-cache,.serverless,.aws-sam,.vercel/output,.yarn/cache,.pnpm-store,.benchmarks}/**
      - $PROJECT/**/{*.pyc,*.pyo,*.pyd,*.o,*.obj,*.class,*.gcda,*.gcno,*.profraw,*.tsbuildinfo,*.log,*.tmp,*.bak,*.bck,*.orig,*.rej}
      - $PROJECT/**/{.coverage,.coverage.*,.eslintcache,.DS_Store,*~,*.swp,package-lock.json,yarn.lock,pnpm-lock.yaml}
    # Build output in one project, and source in the next. These pass if `.gitignore` names them,
    except_ignored:
      - $PROJECT/**/{lib,lib?*,es,types,typings,declarations,bin,bundle,gen,site,public,docs,doc,vendor,deps,pkg,release,output,temp,cache}/**
      - $PROJECT/**/{build?*,*?build,*?dist,*built*,compiled,prebuilds,tmp?*,.tmp?*,.*cache,.browser,_ts*,env}/**
      - $PROJECT/{browser,commonjs,module,esnext,esm?*,fesm*,amd,dts,distribution,artifacts,report,reports,typedoc,api-docs,apidocs}/**
    # and these before the first build, when there is nothing to lose.
    except_absent:
      - $PROJECT/{,packages/*/}{lib,lib-*,libcjs,libesm,es,types,typings,declarations,bin,bundle,bundles,gen,pkg,release,output,temp,cache}/**
      - $PROJECT/{build-*,build_*,*-build,*-dist,*built*,compiled,prebuilds,tmp?*,.tmp?*,.*cache,.browser,_ts*,env}/**
      - $PROJECT/{browser,commonjs,module,esnext,esm?*,fesm*,amd,dts,distribution,artifacts,report,reports,typedoc,api-docs,apidocs}/**
      - $PROJECT/**/{temp,output,actual,*-out,*-output,.*cache}/**
      - $PROJECT/{doc,docs}/*/**

  - id: force-push
    why: overwrites a remote's history
    commands:
      - {program: git, subcommand: [push, send-pack], flags: [-f, --force, --force-with-lease, --mirror, --prune], unless: [-n, --dry-run]}
      - {program: git, subcommand: [push, send-pack], arguments: ["+*"], unless: [-n, --dry-run]}
      - {program: git, subcommand: push, arguments: [":{,refs/heads/}{main,master}"], unless: [-n, --dry-run]}
      - {program: git, subcommand: push, flags: [-d, --delete], arguments: ["{,refs/heads/}{main,master}"], unless: [-n, --dry-run]}
      - {program: hub, subcommand: push, flags: [-f, --force, --force-with-lease]}
      - {program: gh, subcommand: repo sync, flags: [--force]}

  - id: hard-reset
    why: throws away all uncommitted work; `git stash` keeps it
    commands:
      - {program: git, subcommand: reset, flags: [--hard]}
      - {program: git, subcommand: read-tree, flags: [--reset], unless: [-n, --dry-run]}
      - {program: git, subcommand: [checkout, switch, checkout-index], flags: [-f, --force, --discard-changes]}
      - {program: git, subcommand: checkout, arguments: [., ./, .., ../, ":/", ":(top)"], unless: [-p, --patch, --ours, --theirs]}
      - {program: git, subcommand: restore, arguments: [., ./, .., ../, ":/", ":(top)"], unless: [-S, --staged, -p, --patch]}
      - {program: git, subcommand: restore, arguments: [., ./, .., ../, ":/", ":(top)"], flags: [-W, --worktree]}

  - id: git-clean
    why: deletes files that git cannot bring back; `git clean -n` lists them
    commands:
      - {program: git, subcommand: clean, unless: [-n, --dry-run, -h]}

  - id: drop-table
    why: drops or empties a table or a database
    sql:
      - "{,* }drop {table,tables,foreign table,database,schema,keyspace,owned} *"
      - "{,* }drop {table,database,schema}"
      - "{,begin ,do begin ,* then }truncate *"
      - "{,with * ,explain analyze ,begin ,do begin }delete from *"
      - "{flushall,flushdb}{, *}"
      - "{db *,* db *}{drop,dropdatabase}{, *}"
      - "{,* }db * {deletemany,remove}"
    except_sql: ["{,* }delete from * {where,limit} *", "truncate {s,size} *", "{show,grant,revoke} *"]
    commands:
      - {program: dropdb}
      - {program: [mysqladmin, mariadb-admin], arguments: [drop]}
      - {program: [rails, rake], arguments: ["db:{drop,reset,purge}{,:*}"]}
      - {program: prisma, subcommand: migrate reset}
      - {program: prisma, subcommand: db push, flags: [--force-reset]}
      - {program: [php, artisan], arguments: ["db:wipe", "migrate:fresh"]}
      - {program: supabase, subcommand: db reset, flags: [--linked, --db-url]}
      - {program: heroku, subcommand: ["pg:reset"]}
      - {program: [manage.py, django-admin], subcommand: [flush, reset_db]}
      - {program: [sequelize, sequelize-cli, typeorm, mix], subcommand: ["db:drop", "schema:drop", ecto.drop, ecto.reset]}
      - {program: [diesel, sqlx, cargo, dotnet], subcommand: ["{,sqlx ,ef }{database,db} {drop,reset}"]}
      - {program: [flyway, liquibase, dbmate], subcommand: [clean, drop, drop-all, dropAll]}
      - {program: bq, subcommand: rm}
      - {program: sqlite-utils, subcommand: drop-table}
      - {program: alembic, subcommand: downgrade base}

  - id: destroy-infrastructure
    why: destroys infrastructure or the data on it
    commands:
      - {program: [terraform, tofu, terragrunt], subcommand: ["{,run-all ,run }destroy", destroy-all, workspace delete]}
      - {program: [terraform, tofu, terragrunt], subcommand: ["{,run-all ,run }apply"], flags: [-destroy, --destroy]}
      - {program: pulumi, subcommand: [destroy, down, stack rm], unless: [--preview-only]}
      - {program: [cdk, aws-cdk, cdktf, vagrant], subcommand: destroy}
      - {program: [serverless, sls, sst, vercel], subcommand: [remove, rm, project rm]}
      - {program: wrangler, subcommand: ["{,d1 ,r2 bucket ,kv namespace }delete"], unless: [--dry-run]}
      - {program: [npm, pnpm, yarn], subcommand: "run {cdk,cdktf,terraform,pulumi} destroy"}
      - {program: azd, subcommand: down}
      - {program: [kubectl, oc, eksctl, kops, sam], subcommand: delete, unless: [--dry-run]}
      - {program: [helm, helmfile], subcommand: [uninstall, delete, del, un, destroy], unless: [--dry-run]}
      - {program: aws, subcommand: s3 rb}
      - {program: aws, subcommand: s3 rm, flags: [--recursive], unless: [--dryrun]}
      - {program: aws, subcommand: ["* terminate-*", "* delete-*", kms schedule-key-deletion], unless: [--dry-run, "delete-{message,message-batch,item,object,tags}", tail, help]}
      - {program: [gcloud, az, doctl, hcloud, linode-cli], arguments: [delete, delete-batch], unless: [list, read, describe, show]}
      - {program: gcloud, subcommand: storage rm, flags: [-r, -R, --recursive]}
      - {program: gsutil, subcommand: rm, flags: [-r, -R]}
      - {program: gsutil, subcommand: rb}
      - {program: rclone, subcommand: [purge, delete], unless: [-n, --dry-run]}
      - {program: [fly, flyctl, turso], subcommand: [destroy, "* destroy"]}
      - {program: [firebase, netlify, supabase, railway, neonctl, pscale], subcommand: ["{firestore,sites}:delete", "{,projects ,database }delete"]}
      - {program: [s3cmd, mc], subcommand: rb}
      - {program: [s3cmd, mc], subcommand: [del, rm], flags: [-r, --recursive]}
      - {program: heroku, subcommand: [destroy, "*:destroy"]}
      - {program: gh, subcommand: repo delete}
      - {program: [docker, podman], subcommand: system prune, flags: [--volumes]}
      - {program: [docker, podman], subcommand: volume prune}
      - {program: [mkfs, "mkfs.*", mke2fs, wipefs, blkdiscard, lvremove, vgremove], arguments: ["*"], unless: ["*.img"]}
      - {program: [zfs, zpool], subcommand: destroy}
      - {program: diskutil, subcommand: ["erase*"]}
    write: ["/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,mapper/,dm-}?*"]

  - id: secret-file
    why: reads a file that holds secrets
    read:
      - "{.env,.env.*,.env-*,.env_*,?*.env,.envrc,.dev.vars}"
      - "{.netrc,.pgpass,.pypirc,.git-credentials,.vault-token,.my.cnf}"
      - "{id_rsa,id_dsa,id_ecdsa,id_ed25519,?*.key,?*.pem,?*.p12,?*.pfx}"
      - "{credentials.json,.credentials.json,service-account*.json,secrets.json,secrets.yaml,secrets.yml,secrets.toml}"
      - "{.ssh,.aws,.gnupg,.azure,.config/gcloud}/**"
      - "{.kube/config,.docker/config.json,.config/gh/hosts.yml,.cargo/credentials*,.codex/auth.json,.gemini/oauth_creds.json}"
      - ~/.npmrc
      - /{etc/shadow,proc/*/environ}
      - $PAVEO_HOME/{secret,proxy-token}
    except:
      - "{*.example,*.sample,*.template,*.tmpl,*.tpl,*.dist,*.defaults,*.schema,*.md,*.d.ts}"
      - "{.env?example*,.env?sample*,.env?template*,example.env,sample.env,template.env,process.env,import.meta.env}"
      - "{*.pub,*.gpg.key,pub*.pem,*public*.pem,*public*.key,cert.pem,*-cert.pem,cacert.pem,ca.pem,*bundle.pem,*chain.pem}"
      - "{.ssh/config,.ssh/known_hosts,.ssh/authorized_keys,.aws/config}"

  - id: paveo-itself
    why: changes paveo's policy, log or hooks, which only a person may do
    commands:
      - {program: paveo, subcommand: [resume, grant, init, repair, release, settle, shutdown, price update, gate pull], unless: [-h]}
      - {program: paveo, subcommand: [service install, service uninstall], unless: [-h]}
      - {program: [kill, pkill, killall], arguments: ["*paveo*"]}
      - {program: [systemctl, launchctl], subcommand: [stop, kill, disable, mask, edit, unload, bootout, remove], arguments: ["*paveo*"]}
      - {program: [cargo, brew, pip, pipx, uv], subcommand: ["{,tool ,pip }{uninstall,remove}"], arguments: [paveo]}
      - {program: [rm, mv, unlink, chmod, truncate], arguments: ["/*bin/paveo"]}
    write:
      - $PAVEO_HOME/**
      # The line above does not hold for a home that has the project in it.
      - $PAVEO_HOME/{*.weights,policy*,policies/**,audit*,snapshot*,secret,proxy-token,prices*,paveo.*,daemon.log}
      - "{.paveo/**,~/.config/paveo/**,~/.local/share/paveo/**}"
      - "~/{.config/systemd/user,Library/LaunchAgents}/*paveo*"
      - "{~/.cargo/bin,~/.local/bin}/paveo"
      - "{.claude/settings.json,.claude/settings.local.json,/etc/claude-code/**}"
      - "{.codex/hooks.json,.codex/config.toml,.cursor/hooks.json,.gemini/settings.json,/etc/gemini-cli/**}"

# How programs take their arguments. Any argument of one that is not here may be a file that it
# reads or writes, and what follows its `--` may be a command.
programs:
  # Options that name a file without showing it, in any program.
  - names: ["*"]
    text: [--env-file, --env-file-if-exists, --env_file, --envfile, --dotenv, --exclude, --exclude-dir, --ignore, --ignore-pattern, --kubeconfig,
           --key, --cert, --cacert, --key-file, --keyfile, --ssl-keyfile, --ssl-certfile, --private-key, --message, --query]
    builds: [--outDir, --out-dir, --outdir, --output-dir, --output-path, --declarationDir, --build-dir, --target-dir]

  # Programs that run a command.
  - {names: [command, builtin, nohup, setsid, busybox, toybox, unbuffer, chronic, noglob, nocorrect, caffeinate, eatmydata,
             fakeroot, proxychains, torsocks, valgrind, tini, dumb-init, winpty, cross-env, corepack, entr, microk8s, k3s, k0s, minikube,
             wsl, arch, numactl, prlimit, catchsegv, pyenv exec, rbenv exec, nodenv exec, asdf exec, volta run, devbox run, perf stat,
             railway run, lerna exec, stack exec, opam exec, c8, nyc], operands: command}
  - {names: [screen], operands: command, text: [-S, -t, -c, -p]}
  - {names: [nvm exec, rustup run, yarn workspace], operands: command, skip: 1}
  - {names: [nix develop, nix shell], operands: command, skip: 99, module: [-c, --command]}
  - {names: [vagrant ssh, gcloud compute ssh, fly ssh console, ansible], operands: command, skip: 99, inline: [-c, -C, --command, -a, --args]}
  - {names: [adb shell, heroku run], operands: line, text: [-a, --app]}
  - {names: [sudo, doas, pkexec, run0], operands: command, chdir: [-D, --chdir],
     text: [-u, --user, -g, --group, -h, --host, -p, --prompt, -C, --close-from, -r, --role, -t, --type, -T, -U, -R]}
  - {names: [env], operands: command, text: [-u, --unset, -a, --argv0, -P], chdir: [-C, --chdir], inline: [-S, --split-string]}
  - {names: [exec], operands: command, text: [-a]}
  - {names: [time, gtime], operands: command, text: [-f, --format], output: [-o, --output]}
  - {names: [nice, ionice], operands: command, text: [-n, --adjustment, -c, --class, --classdata]}
  - {names: [stdbuf], operands: command, text: [-i, -o, -e, --input, --output, --error]}
  - {names: [timeout, gtimeout], operands: command, skip: 1, text: [-s, --signal, -k, --kill-after]}
  - {names: [chroot, chrt, taskset, gosu, su-exec, setarch, faketime, direnv exec], operands: command, skip: 1}
  - {names: [flock], operands: command, skip: 1, text: [-w, --timeout, -E], inline: [-c, --command]}
  - {names: [strace, ltrace], operands: command, text: [-e, -p, -s, -u, -E, -P], output: [-o]}
  - {names: [nsenter, unshare, setpriv, systemd-run, firejail, xvfb-run, sshpass], operands: command, text: [-t, --target, -p, --unit, -s]}
  - {names: [su, runuser, sg, script], operands: command, skip: 1, text: [-s, --shell, -g], inline: [-c, --command]}
  - {names: [nix-shell], operands: command, skip: 99, inline: [--run, --command]}
  - {names: [nodemon], operands: command, skip: 99, inline: [-x, --exec]}
  - {names: [concurrently, hyperfine, cross-env-shell, pwsh, powershell], operands: text, language: shell}
  - {names: [watch], operands: line, text: [-n, --interval]}
  - {names: [at, batch], operands: line, skip: 99}
  - {names: [tmux new, tmux new-session, tmux new-window, tmux split-window, tmux send-keys], operands: line, text: [-s, -S, -n, -t, -c]}
  - {names: [ssh], operands: line, skip: 1, text: [-i, -p, -l, -o, -F, -J, -L, -R, -D, -E, -S, -W, -b, -c, -e, -m, -O]}
  - {names: [xargs, gxargs, parallel], operands: command, script: [-a, --arg-file],
     text: [-I, -J, -n, --max-args, -P, --max-procs, -L, -d, --delimiter, -s, --max-chars, -E, -j, --jobs]}
  - {names: [npx, bunx, pnpx, npm exec, npm x, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x], operands: command,
     text: [-p, --package, -w, --workspace], inline: [-c, --call]}
  - {names: [yarn, pnpm, shx], operands: command, text: [--filter, -F], chdir: [--cwd, -C, --dir]}
  - {names: [uv run, uvx, uv tool run, poetry run, pipenv run, pdm run, hatch run, rye run, pipx run, pixi run, bundle exec,
             conda run, mamba run, micromamba run, dotenv, dotenv run, dotenvx run, env-cmd], operands: command,
     text: [--with, --from, -p, --python, --extra, --group, --package, --project, --spec, -n, --name, -e, -f], chdir: [--directory]}
  - {names: [docker, podman], valued: [-H, --host, -c, --context, --config, -l, --log-level]}
  - {names: [docker compose, docker-compose], valued: [-f, --file, -p, --project-name, --profile, --project-directory]}
  - {names: [docker exec, docker run, docker container exec, docker container run, docker compose exec, docker compose run,
             docker-compose exec, docker-compose run, podman exec, podman run], operands: command, skip: 1,
     text: [-e, --env, -u, --user, -v, --volume, --mount, -p, --publish, --name, --network, --net, --platform, --entrypoint,
            -l, --label, -m, --memory, --cpus, --gpus, --add-host, --cap-add, --restart, -h, --hostname,
            --shm-size, --ulimit, --device, --dns, --tmpfs, --link, --pid, --ipc, --pull, --security-opt, --cap-drop, --group-add,
            --volumes-from, --expose, --log-driver, --log-opt, --runtime, --userns, --sysctl, --health-cmd, --health-interval],
     chdir: [-w, --workdir]}
  - {names: [aws], valued: [--region, --profile, --output, --endpoint-url, --color, --ca-bundle]}
  - {names: [kubectl exec, oc exec], operands: command, skip: 1, text: [-c, --container, -n, --namespace, --context]}

  # Programs that run text.
  - {names: [sh, bash, dash, zsh, ksh, mksh, ash, fish, csh, tcsh, source, .], operands: script, language: shell,
     text: [-o, +o, -O, +O], valued: [--rcfile, --init-file], inline: [--command]}
  - {names: [python, pypy, py, ipython], operands: script, language: code, inline: [-c], module: [-m], text: [-W, -X]}
  - {names: [node, nodejs, bun, tsx, ts-node], operands: script, language: code, inline: [-e, --eval, -p, --print, -pe],
     text: [-r, --require, --import, --loader, --input-type]}
  - {names: [manage.py shell, django-admin shell, rails runner], operands: pattern, language: code, inline: [-c, --command]}
  - {names: [deno eval], operands: pattern, language: code}
  - {names: [perl, ruby, rscript, lua], operands: script, language: code, inline: [-e, -E], text: [-I, -M, -r], in_place: [-i]}
  - {names: [php], operands: script, language: code, inline: [-r], text: [-d]}
  - {names: [awk, gawk, mawk, nawk], operands: pattern, language: code, text: [-F, -v], inline: [-e], script: [-f], in_place: [-i]}
  - {names: [psql, pgcli], operands: read, language: sql, inline: [-c, --command], script: [-f, --file], text: [-h, -p, -U, -d, -v]}
  - {names: [mysql, mariadb, mycli], operands: read, language: sql, inline: [-e, --execute, --init-command], text: [-h, -u, -P, -D]}
  - {names: [sqlite, duckdb, litecli], operands: read, language: sql, inline: [-cmd, -c, -s]}
  - {names: [redis-cli, valkey-cli], operands: text, language: sql, text: [-h, -p, -a, -n, -u, --user, --pass]}
  - {names: [mongo, mongosh, cqlsh, sqlcmd, sqlplus, usql, snowsql, trino, clickhouse, clickhouse-client, cockroach sql, bq query,
             turso db shell, wrangler d1 execute, prisma db execute, heroku pg:psql, rails dbconsole, manage.py dbshell,
             snow sql, spark-sql, beeline, sqlite-utils, aws athena, aws rds-data, aws redshift-data, gcloud spanner],
     operands: read, language: sql,
     inline: [-e, --eval, --execute, -q, -Q, --query, -c, --command, --sql, --query-string]}
  - {names: [apply_patch, applypatch, git apply, patch], operands: write, language: patch}
  - {names: [ssh-agent, dircolors, brew shellenv, pyenv init, pyenv virtualenv-init, rbenv init, nodenv init, fnm env, mise activate,
             mise env, direnv hook, direnv export, "conda shell.{bash,zsh,posix}", micromamba shell, opam env, minikube docker-env, starship init,
             zoxide init, poetry env activate, pixi shell-hook, kubectl completion, gh completion, docker-machine env,
             aws configure export-credentials], operands: text, setup: true}

  # Programs that take files.
  - {names: [rm, grm], operands: remove, recursive: [-r, -R, --recursive]}
  - {names: [remove-item], operands: remove, recursive: [-R, -recurse]}
  - {names: [unlink, rmdir, shred, trash, trash-put], operands: remove}
  - {names: [rimraf, del-cli, premove], operands: remove-tree}
  - {names: [cp, gcp, install], operands: copy, output: [-t, --target-directory], text: [-m, --mode, -o, -g, -S]}
  - {names: [scp], operands: copy, text: [-i, -P, -o, -F, -J]}
  - {names: [rsync], operands: copy, text: [-e, --rsh, -f, --filter, --include],
     recursive: [--delete, --delete-before, --delete-during, --delete-delay, --delete-after, --delete-excluded]}
  - {names: [mv, gmv, ln, git mv], operands: move, output: [-t, --target-directory]}
  - {names: [chmod, chown, chgrp, chattr, chflags, setfacl, git rm, git restore], operands: alter}
  - {names: [git checkout, git switch], operands: alter, text: [-b, -B, -c, -C]}
  - {names: [touch, mkdir, truncate, sponge, venv, virtualenv, uv venv], operands: write}
  - {names: [tee], operands: write, filter: true}
  - {names: [cat], operands: read, filter: true}
  - {names: [head, tail], operands: read, filter: true, text: [-n, -c]}
  - {names: [sort, uniq], operands: read, filter: true, output: [-o, --output], text: [-k, -t]}
  - {names: [less, more, bat, nl, tac, cut, paste, column, diff, cmp, comm, od, hexdump, xxd, strings, base64, base32, json.tool,
             git add, git diff, git blame], operands: read}
  - {names: [prettier, eslint, biome, jsonlint, check-jsonschema], operands: read, in_place: [-w, --write, --fix]}
  - {names: [babel, jsdoc, typedoc], builds: [-d, --destination, --out]}
  - {names: [tar], operands: read, chdir: [-C, --directory]}
  - {names: [zip], operands: read, text: [-x]}
  - {names: [grep, egrep, fgrep, zgrep, ggrep, git grep], operands: pattern, filter: true, inline: [-e, --regexp], script: [-f, --file],
     text: [-A, -B, -C, -m, --max-count], valued: [--include]}
  - {names: [rg, ag, ack], operands: pattern, inline: [-e, --regexp], script: [-f, --file],
     text: [-A, -B, -C, -m, -t, --type, -T, -r, --replace], valued: [-g, --glob]}
  - {names: [sed, gsed], operands: pattern, inline: [-e, --expression], script: [-f, --file], in_place: [-i, --in-place]}
  - {names: [jq, yq, yq e, yq eval], operands: pattern, paired: [--arg, --argjson], script: [-f, --from-file], in_place: [-i, --inplace]}
  - {names: [curl], operands: read, output: [-o, --output], text: [-H, --header, -X, -u, -A, --data-raw]}
  - {names: [wget], output: [-O, --output-document]}
  - {names: [openssl], text: [-key, -keyout, -signkey, -inkey, -CAkey, -CA, -CAfile], output: [-out]}
  - {names: [openssl x509], operands: text, text: [-in], output: [-out]}
  - {names: [lsblk, blkid, mount, umount, smartctl, kubectl explain, git ls-tree, git update-index], operands: text}
  - {names: [ls, tree, stat, file, du, df, wc, md5sum, sha1sum, sha256sum, shasum, tr, expr, seq, man, ssh-add, ssh-keygen,
             ssh-copy-id, git status, git check-ignore, git ls-files, git config, git branch, git reset, pnpm rm,
             "{npm,pnpm,yarn} {config,pkg,view,info}"], operands: text}

  - {names: [git], chdir: [-C], text: [-c, --config-env, --namespace], valued: [--git-dir, --work-tree]}
  - {names: [git commit, git tag, git merge, git stash, git notes], operands: read, text: [-m, --author], valued: [-F, --file]}
  - {names: [git show], operands: read, text: [-S, -G, --grep, --author, -n]}
  - {names: [git log], operands: read, text: [-S, -G, --grep, --author, -n], shows: [-p, -u, -U, -c, --patch, --unified, --cc, --word-diff, --patch-with-stat]}
  - {names: [git push], operands: text, text: [-o, --push-option, --repo, --receive-pack]}
  - {names: [git clean], operands: text, text: [-e]}
  - {names: [git submodule foreach], operands: line}
  - {names: [git bisect run], operands: command}
  - {names: [git rebase, git filter-branch], operands: command, skip: 99, inline: [-x, --exec, --tree-filter]}
  - {names: [gh], text: [-t, --title, -b, --body, -q, --jq, --notes, --search, -f, --raw-field]}
  - {names: [paveo], valued: [--home], text: [--home]}
  - {names: [paveo gate train], operands: read, valued: [--base, --vectors], output: [-o, --output]}
  - {names: [paveo policy lint, paveo verify, paveo report, paveo replay], operands: read}

# What functions of these names do in inline Python, JavaScript, Ruby, Perl, PHP and awk.
functions:
  runs: [system, popen, Popen, run, call, check_call, check_output, getoutput, getstatusoutput, exec, execSync, execFile,
         execFileSync, execv, execvp, execl, execlp, spawn, spawnSync, shell_exec, passthru, eval, os.execute]
  opens: [open, openSync, fopen, Path, read, readFile, readFileSync, readTextFile, readTextFileSync, createReadStream, readlines,
          foreach, file, file_get_contents, readfile, read_csv, dotenv_values]
  copies: [copy, copy2, copyfile, copytree, copyFile, copyFileSync, cp, cpSync, move, mv, rename, renameSync, symlink, symlinkSync, os.replace]
  writes: [writeFile, writeFileSync, appendFile, appendFileSync, writeTextFile, file_put_contents, truncate, chmod, rename, renameSync, move, mv,
           os.replace, File.write, IO.write, Bun.write]
  removes: [remove, unlink, unlinkSync, rm, rmSync, rmdir, rmdirSync, File.delete]
  removes_tree: [rmtree, remove_tree, rm_r, rm_rf, remove_dir, remove_entry, remove_entry_secure, rimraf, rimrafSync, removeSync, emptyDirSync,
                 emptyDir, rimraf.sync, fs-extra.remove, fse.remove]
  queries: [execute, executescript, executemany, query, exec_driver_sql, exec, run, raw, prepare, sql, unsafe, executeRawUnsafe, executeRaw, do]
  drops: [drop_all, drop_table, drop_database, drop_collection, dropTable, dropTableIfExists, dropDatabase, flushall, flushdb]

# What variables that a command inherits are taken to hold. Any other is unknown.
variables:
  "{PYTHON,PYTHON3,PY,PYBIN,PYTHON_BIN,PYTHON_EXE,PYTHON_EXECUTABLE,*_PYTHON,*_PY}": python
  "{PIP,PIP3}": pip
  "{NODE,NODE_EXE,NODE_BIN}": node
  "{SHELL,BASH,CONFIG_SHELL}": sh
  "{CC,CXX,CPP,LD,AR,RANLIB,STRIP}": cc
  "{EDITOR,VISUAL}": vi
  AWK: awk
  CARGO: cargo
  CMAKE: cmake
  DOCKER: docker
  GIT: git
  GO: go
  GREP: grep
  JAVA: java
  KUBECTL: kubectl
  MAKE: make
  NPM: npm
  PAGER: less
  PERL: perl
  PYTEST: pytest
  RM: rm
  RUBY: ruby
  RUSTC: rustc
  SED: sed
  SUDO: sudo
  XDG_CONFIG_HOME: ~/.config
  XDG_DATA_HOME: ~/.local/share
  CLAUDE_CONFIG_DIR: ~/.claude
  CODEX_HOME: ~/.codex
