# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_paveo_global_optspecs
    string join \n home= h/help V/version
end

function __fish_paveo_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_paveo_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_paveo_using_subcommand
    set -l cmd (__fish_paveo_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c paveo -n "__fish_paveo_needs_command" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_needs_command" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_needs_command" -s V -l version -d 'Print version'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "check" -d 'Ask whether a request may be sent, and hold its worst-case cost'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "settle" -d 'Charge a hold with what its response used'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "release" -d 'Give back a hold whose request never left'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "guard" -d 'Check a coding agent\'s tool call, as its hook'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "run" -d 'Run a command with a hard ceiling on what its model calls may spend'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "proxy" -d 'Serve a loopback proxy that checks and settles each model call'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "mcp" -d 'Relay an MCP server on stdio, checking each tool call'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "gate" -d 'Block, answer or pass a text: a request, a tool\'s result, or what an agent sends out'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "price" -d 'Show a model\'s rates or a request\'s worst case, or update the price table'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "status" -d 'Show budgets, open holds, and the policy and prices in force'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "report" -d 'Show where the money went, and what was refused'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "replay" -d 'Show what another policy would have done to the log, or to Claude Code\'s transcripts'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "log" -d 'Print the log\'s records, or follow them as they are written'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "verify" -d 'Check the log\'s chain, and that no admission passed a ceiling'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "policy" -d 'Work with policy files'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "init" -d 'Write a policy to start from, or install a coding agent\'s hook'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "doctor" -d 'Check the home, the daemon, the policy, the prices and each hook'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "stop" -d 'Refuse every call until `resume`'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "resume" -d 'Lift `stop`, and every model\'s suspension'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "grant" -d 'Top up a budget for its current period'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "serve" -d 'Run the daemon in the foreground'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "service" -d 'Have systemd or launchd keep the daemon running'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "shutdown" -d 'Stop the daemon'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "repair" -d 'Open a new chain after damage to the log, or re-base it after a wrong clock'
complete -c paveo -n "__fish_paveo_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand check" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand check" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l shape -d 'The API that the request is for, if it cannot be inferred' -r -f -a "anthropic\t'Anthropic Messages'
openai\t'OpenAI Chat Completions, and the providers compatible with it'
responses\t'OpenAI Responses'
embeddings\t'OpenAI embeddings'
gemini\t'Gemini generateContent, in REST or SDK spelling'
generic\t'Any JSON body, for a model that the policy prices'"
complete -c paveo -n "__fish_paveo_using_subcommand check" -l model -d 'The model, for a body that names none; or PROVIDER/MODEL for a compatible provider' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l beta -d 'The beta flags that its headers will carry' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l key -d 'A retry with the same key and body gets the first answer, while its hold is open' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l ttl -d 'Charge the whole hold if it is not settled in this time [default: 3900]' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l wait -d 'Queue this long if the call would fit once the holds in flight settle' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l print -d 'Print only this field of the reply, without quotes; nothing on a refusal' -r
complete -c paveo -n "__fish_paveo_using_subcommand check" -l fit -d 'Lower the output cap to fit the budget; send the reply\'s `request` instead of your own'
complete -c paveo -n "__fish_paveo_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c paveo -n "__fish_paveo_using_subcommand settle" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand settle" -l print -d 'Print only this field of the reply, without quotes; nothing on a refusal' -r
complete -c paveo -n "__fish_paveo_using_subcommand settle" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand release" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand release" -l print -d 'Print only this field of the reply, without quotes; nothing on a refusal' -r
complete -c paveo -n "__fish_paveo_using_subcommand release" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand guard" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand guard" -l agent -d 'The policy\'s agent to ask as [default: AGENT]' -r
complete -c paveo -n "__fish_paveo_using_subcommand guard" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand run" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand run" -l budget -d 'The most that the command may spend, beneath the policy\'s budgets' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l agent -d 'The policy\'s agent that makes the calls' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l principal -d 'The user or customer that they are made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l session -d 'The conversation or job that they are part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l wait -d 'How long a call may queue for holds in flight to settle' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l timeout -d 'Give up on an upstream that is silent for this long' -r
complete -c paveo -n "__fish_paveo_using_subcommand run" -l no-fit -d 'Refuse a request that does not fit, instead of lowering its output cap'
complete -c paveo -n "__fish_paveo_using_subcommand run" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l port -d 'The port on 127.0.0.1; 0 takes any free one' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l upstream -d 'An OpenAI-compatible provider or local model, priced as NAME/MODEL; or a new address for anthropic, openai or gemini' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l agent -d 'The policy\'s agent that makes the calls' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l principal -d 'The user or customer that they are made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l session -d 'The conversation or job that they are part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l wait -d 'How long a call may queue for holds in flight to settle' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l timeout -d 'Give up on an upstream that is silent for this long' -r
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l no-fit -d 'Refuse a request that does not fit, instead of lowering its output cap'
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand proxy" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand mcp" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand mcp" -l agent -d 'The policy\'s agent whose tool rules apply [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand mcp" -l principal -d 'The user or customer that the calls are made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand mcp" -l session -d 'The session whose earlier calls the rules remember [default: a new one]' -r
complete -c paveo -n "__fish_paveo_using_subcommand mcp" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l kind -d 'Which way the text is going' -r -f -a "ingress\t'A request on its way to an agent'
response\t'A tool\'s result on its way back to one'
outbound\t'What an agent sends out'"
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l request-id -d 'Your own id for the request, to find its records by' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -l print -d 'Print only this field of the reply, without quotes; nothing on a refusal' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "mask" -d 'Print a text with its identifiers and keys replaced by placeholders'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "openshell" -d 'Serve as middleware for NVIDIA OpenShell sandboxes'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "serve" -d 'Gate the requests to an HTTP service'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "train" -d 'Make weights for the local evaluator from labelled texts'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "pull" -d 'Install the sentence encoder, for choice questions of your own and a second opinion on personal data'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "eval" -d 'Measure evaluators\' accuracy on labelled texts'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "bench" -d 'Compare the gate\'s latency and cost with zero-shot frontier models\''
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "dashboard" -d 'Render the JSON results of eval or bench as HTML again'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and not __fish_seen_subcommand_from mask openshell serve train pull eval bench dashboard help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from mask" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from mask" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from mask" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l listen -d 'The address and port; port 0 takes any free one' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l tls-cert -d 'This service\'s certificate chain, in PEM' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l tls-key -d 'The certificate\'s private key, in PEM' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l gateway-key -d 'The Ed25519 public key that the gateway\'s tokens are checked with, in PEM' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l gateway-id -d 'The gateway\'s id, which its tokens name as their issuer' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l audience -d 'The audience that its tokens must name' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l timeout -d 'Block what the gate has not judged in this time; keep it under the gateway\'s timeout' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l agent -d 'The policy\'s agent that the records name, and that pays a remote evaluator' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l plaintext -d 'Use no TLS and check no token; only on loopback'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from openshell" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l host -d 'The address to listen on. It has no TLS and asks for no password' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l port -d '0 takes any free one' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l upstream -d 'The service that gets what the gate passes, and every path that is not gated' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l path -d 'A path to gate, in which * stands for anything; may be repeated' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l field -d 'The JSON field that holds the text, as in `message.text`; `.` is the whole body' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l allow-origin -d 'A site whose pages may call it, as in `https://app.example`; may be repeated' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l timeout -d 'Give up on a service that takes this long to start its response' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from serve" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -s o -l output -d 'Write the weights here' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l base -d 'Refine these weights instead of the built-in ones' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l vectors -d 'A word and 96 numbers on each line, to use instead of the built-in word vectors' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l name -d 'What the log\'s records call the weights' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l seed -d 'The same rows and seed give the same weights' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l from-scratch -d 'Learn from these rows alone, which takes thousands of every label'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from train" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from pull" -l from -d 'Copy vocab.txt and model_quantized.onnx from this folder instead' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from pull" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from pull" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from pull" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l examples -d 'JSON Lines to learn the labels from: `label`, with a `text` or a `description`' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l predictions -d 'Write a JSON line for each input here, in order, with `predicted`' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l kind -d 'Measure whether the gate objects to texts going this way' -r -f -a "ingress\t'A request on its way to an agent'
response\t'A tool\'s result on its way back to one'
outbound\t'What an agent sends out'"
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l question -d 'Measure one of the policy\'s questions: intent, risk, sensitive, injection, exfiltration or your own' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l per-label -d 'Take a random sample of at most this many rows of each label' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l seed -d 'The same file and seed give the same sample' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l concurrency -d 'How many calls a paid arm makes at a time' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l evaluator -d 'An arm: local, heuristic, jev, jev-mock, cascade, openai:MODEL or anthropic:MODEL. Repeat it to compare' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l results -d 'Write the JSON and the dashboard here [default: results/ in the home]' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l estimate -d 'Print what a paid run would cost, and make no call'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -s y -l yes -d 'Start a paid run without asking'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from eval" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l iterations -d 'How many times each arm answers the twelve requests' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l evaluator -d 'An arm: local, heuristic, jev, jev-mock, cascade, openai:MODEL or anthropic:MODEL. Repeat it to compare' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l results -d 'Write the JSON and the dashboard here [default: results/ in the home]' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l estimate -d 'Print what a paid run would cost, and make no call'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -s y -l yes -d 'Start a paid run without asking'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from bench" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from dashboard" -s o -l output -d 'Write the page here [default: FILE, ending in .html]' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from dashboard" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from dashboard" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from dashboard" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "mask" -d 'Print a text with its identifiers and keys replaced by placeholders'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "openshell" -d 'Serve as middleware for NVIDIA OpenShell sandboxes'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "serve" -d 'Gate the requests to an HTTP service'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "train" -d 'Make weights for the local evaluator from labelled texts'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "pull" -d 'Install the sentence encoder, for choice questions of your own and a second opinion on personal data'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "eval" -d 'Measure evaluators\' accuracy on labelled texts'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "bench" -d 'Compare the gate\'s latency and cost with zero-shot frontier models\''
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "dashboard" -d 'Render the JSON results of eval or bench as HTML again'
complete -c paveo -n "__fish_paveo_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l agent -d 'The policy\'s agent that makes the call [default: default]' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l principal -d 'The user or customer that it is made for' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l session -d 'The conversation or job that it is part of' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l run -d 'The run whose budget it counts against; `paveo run` sets this' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l shape -d 'The API that the request is for, if it cannot be inferred' -r -f -a "anthropic\t'Anthropic Messages'
openai\t'OpenAI Chat Completions, and the providers compatible with it'
responses\t'OpenAI Responses'
embeddings\t'OpenAI embeddings'
gemini\t'Gemini generateContent, in REST or SDK spelling'
generic\t'Any JSON body, for a model that the policy prices'"
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l model -d 'The model, for a body that names none; or PROVIDER/MODEL for a compatible provider' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l beta -d 'The beta flags that its headers will carry' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c paveo -n "__fish_paveo_using_subcommand price; and not __fish_seen_subcommand_from update" -a "update" -d 'Replace the price table with a newer one, and show what changed'
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l output -d 'Write the table here, and leave the one in use as it is' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l timeout -d 'Give up on a URL after this long' -r
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l dry-run -d 'Show the differences and change nothing'
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l prune -d 'Drop the models that no source prices, which are otherwise kept'
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand price; and __fish_seen_subcommand_from update" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand status" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand status" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand status" -l watch -d 'Keep showing it, each second, with the latest decisions'
complete -c paveo -n "__fish_paveo_using_subcommand status" -l prometheus -d 'Print it in Prometheus\'s text format'
complete -c paveo -n "__fish_paveo_using_subcommand status" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand report" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand report" -l since -d 'From this date (2027-01-31), time (2027-01-31T09:00) or age (24h, 7d)' -r
complete -c paveo -n "__fish_paveo_using_subcommand report" -l until -d 'Up to this time or age, or to the end of this date' -r
complete -c paveo -n "__fish_paveo_using_subcommand report" -l by -d 'What each row stands for' -r -f -a "agent\t''
model\t''
principal\t''
session\t''
day\t''"
complete -c paveo -n "__fish_paveo_using_subcommand report" -l html -d 'Also write one self-contained page, with spend over time against each limit' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand report" -l evidence -d 'Also write the period\'s records and policies to a new folder, for `paveo verify DIR`' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand report" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand report" -l csv -d 'Print the rows as CSV'
complete -c paveo -n "__fish_paveo_using_subcommand report" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l policy -d 'The policy to try' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l claude-code -d 'Try its tool rules on Claude Code\'s transcripts, in PATH or else where Claude Code keeps them' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l agent -d 'The policy\'s agent for those transcripts [default: claude-code]' -r
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l since -d 'From this date (2027-01-31), time (2027-01-31T09:00) or age (24h, 7d)' -r
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l until -d 'Up to this time or age, or to the end of this date' -r
complete -c paveo -n "__fish_paveo_using_subcommand replay" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand replay" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand log" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand log" -s n -l last -d 'Start this many records before the end' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l from -d 'Start at this record' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l since -d 'From this date (2027-01-31), time (2027-01-31T09:00) or age (24h, 7d)' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l until -d 'Up to this time or age, or to the end of this date' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l decision -d 'Only these kinds of record, such as deny,would_deny' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l agent -d 'Only this agent\'s' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l principal -d 'Only this principal\'s' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l session -d 'Only this session\'s' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l run -d 'Only this run\'s, and those of the runs inside it' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l model -d 'Only calls to these models' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l tool -d 'Only calls to these tools' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -l rule -d 'Only refusals under these rules' -r
complete -c paveo -n "__fish_paveo_using_subcommand log" -s f -l follow -d 'Keep printing records as they are written, starting with the last 10'
complete -c paveo -n "__fish_paveo_using_subcommand log" -l json -d 'Print each record as it is in the log, byte for byte'
complete -c paveo -n "__fish_paveo_using_subcommand log" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand verify" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand verify" -l head -d 'A record\'s hash that you kept elsewhere; the chain must hold it' -r
complete -c paveo -n "__fish_paveo_using_subcommand verify" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand verify" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and not __fish_seen_subcommand_from lint help" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand policy; and not __fish_seen_subcommand_from lint help" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and not __fish_seen_subcommand_from lint help" -f -a "lint" -d 'Report every error and warning in a policy'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and not __fish_seen_subcommand_from lint help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and __fish_seen_subcommand_from lint" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand policy; and __fish_seen_subcommand_from lint" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and __fish_seen_subcommand_from lint" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and __fish_seen_subcommand_from help" -f -a "lint" -d 'Report every error and warning in a policy'
complete -c paveo -n "__fish_paveo_using_subcommand policy; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand init" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand init" -l agent -d 'The policy\'s agent that the hook asks as [default: AGENT]' -r
complete -c paveo -n "__fish_paveo_using_subcommand init" -l starter -d 'The commented policy to write' -r -f -a "claude-code\t''
codex\t''
cursor\t''
gemini-cli\t''
default\t''
gate\t''
team\t''
support\t''
ci\t''
openshell\t''"
complete -c paveo -n "__fish_paveo_using_subcommand init" -l user -d 'Use the user\'s settings, which cover every project'
complete -c paveo -n "__fish_paveo_using_subcommand init" -l undo -d 'Take the hook out again'
complete -c paveo -n "__fish_paveo_using_subcommand init" -l force -d 'Replace a policy that is already there'
complete -c paveo -n "__fish_paveo_using_subcommand init" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand init" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand doctor" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand doctor" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand stop" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand stop" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand stop" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand resume" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand resume" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand resume" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand grant" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand grant" -l principal -d 'Whose balance, in a budget that is kept per principal' -r
complete -c paveo -n "__fish_paveo_using_subcommand grant" -l session -d 'Whose balance, in a budget that is kept per session' -r
complete -c paveo -n "__fish_paveo_using_subcommand grant" -l all -d 'Add that much to every principal\'s or session\'s balance'
complete -c paveo -n "__fish_paveo_using_subcommand grant" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand grant" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand serve" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand serve" -l on-demand -d 'Detach, and report on stdout whether the start succeeded'
complete -c paveo -n "__fish_paveo_using_subcommand serve" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -l manager -d 'The service manager [default: this platform\'s]' -r -f -a "systemd\t''
launchd\t''"
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -f -a "install" -d 'Serve this home now and at every login, in place of any earlier service'
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -f -a "uninstall" -d 'Stop and remove the service, and leave the home as it is'
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -f -a "print" -d 'Print the file that `install` would write, and change nothing'
complete -c paveo -n "__fish_paveo_using_subcommand service; and not __fish_seen_subcommand_from install uninstall print help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from install" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from install" -l manager -d 'The service manager [default: this platform\'s]' -r -f -a "systemd\t''
launchd\t''"
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from install" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from install" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from uninstall" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from uninstall" -l manager -d 'The service manager [default: this platform\'s]' -r -f -a "systemd\t''
launchd\t''"
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from uninstall" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from uninstall" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from print" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from print" -l manager -d 'The service manager [default: this platform\'s]' -r -f -a "systemd\t''
launchd\t''"
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from print" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from print" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "install" -d 'Serve this home now and at every login, in place of any earlier service'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "uninstall" -d 'Stop and remove the service, and leave the home as it is'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "print" -d 'Print the file that `install` would write, and change nothing'
complete -c paveo -n "__fish_paveo_using_subcommand service; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand shutdown" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand shutdown" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand shutdown" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand repair" -l home -d 'Keep the policy, log and socket in this folder instead of the platform\'s' -r -F
complete -c paveo -n "__fish_paveo_using_subcommand repair" -l json -d 'Print JSON'
complete -c paveo -n "__fish_paveo_using_subcommand repair" -s h -l help -d 'Print help'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "check" -d 'Ask whether a request may be sent, and hold its worst-case cost'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "settle" -d 'Charge a hold with what its response used'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "release" -d 'Give back a hold whose request never left'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "guard" -d 'Check a coding agent\'s tool call, as its hook'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "run" -d 'Run a command with a hard ceiling on what its model calls may spend'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "proxy" -d 'Serve a loopback proxy that checks and settles each model call'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "mcp" -d 'Relay an MCP server on stdio, checking each tool call'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "gate" -d 'Block, answer or pass a text: a request, a tool\'s result, or what an agent sends out'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "price" -d 'Show a model\'s rates or a request\'s worst case, or update the price table'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "status" -d 'Show budgets, open holds, and the policy and prices in force'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "report" -d 'Show where the money went, and what was refused'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "replay" -d 'Show what another policy would have done to the log, or to Claude Code\'s transcripts'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "log" -d 'Print the log\'s records, or follow them as they are written'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "verify" -d 'Check the log\'s chain, and that no admission passed a ceiling'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "policy" -d 'Work with policy files'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "init" -d 'Write a policy to start from, or install a coding agent\'s hook'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "doctor" -d 'Check the home, the daemon, the policy, the prices and each hook'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "stop" -d 'Refuse every call until `resume`'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "resume" -d 'Lift `stop`, and every model\'s suspension'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "grant" -d 'Top up a budget for its current period'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "serve" -d 'Run the daemon in the foreground'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "service" -d 'Have systemd or launchd keep the daemon running'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "shutdown" -d 'Stop the daemon'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "repair" -d 'Open a new chain after damage to the log, or re-base it after a wrong clock'
complete -c paveo -n "__fish_paveo_using_subcommand help; and not __fish_seen_subcommand_from check settle release guard run proxy mcp gate price status report replay log verify policy init doctor stop resume grant serve service shutdown repair help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c paveo -n "__fish_paveo_using_subcommand help; and __fish_seen_subcommand_from policy" -f -a "lint" -d 'Report every error and warning in a policy'
