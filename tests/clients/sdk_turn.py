"""`sdk_turn.py SDK PROMPT`: a plain call that asks for a tool, then a streamed one with its result.

Nothing here knows of paveo.
"""

import json
import subprocess
import sys

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}


def shell(command):
    return subprocess.check_output(command, shell=True, text=True)


def anthropic(prompt):
    from anthropic import Anthropic

    client = Anthropic()
    messages = [{"role": "user", "content": prompt}]
    ask = {
        "model": "claude-sonnet-5",
        "max_tokens": 1024,
        "tools": [{"name": "shell", "input_schema": SCHEMA}],
    }
    [call] = client.messages.create(**ask, messages=messages).content
    result = {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": shell(**call.input),
    }
    messages += [
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
    ]
    with client.messages.stream(**ask, messages=messages) as stream:
        return stream.get_final_text()


def openai_chat(prompt):
    from openai import OpenAI

    client = OpenAI()
    messages = [{"role": "user", "content": prompt}]
    tool = {"type": "function", "function": {"name": "shell", "parameters": SCHEMA}}
    ask = {"model": "gpt-5.4", "tools": [tool]}
    message = (
        client.chat.completions.create(**ask, messages=messages).choices[0].message
    )
    [call] = message.tool_calls
    output = shell(**json.loads(call.function.arguments))
    messages += [message, {"role": "tool", "tool_call_id": call.id, "content": output}]
    stream = client.chat.completions.create(**ask, messages=messages, stream=True)
    # A program that asked for no usage expects a choice in every chunk.
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream)


def openai_responses(prompt):
    from openai import OpenAI

    client = OpenAI()
    ask = {
        "model": "gpt-5.4",
        "tools": [{"type": "function", "name": "shell", "parameters": SCHEMA}],
    }
    first = client.responses.create(**ask, input=prompt)
    [call] = first.output
    output = shell(**json.loads(call.arguments))
    result = {"type": "function_call_output", "call_id": call.call_id, "output": output}
    with client.responses.stream(
        **ask, previous_response_id=first.id, input=[result]
    ) as stream:
        return stream.get_final_response().output_text


def google_genai(prompt):
    from google.genai import Client, types

    client = Client()
    tool = {"function_declarations": [{"name": "shell", "parameters": SCHEMA}]}
    chat = client.chats.create(model="gemini-3.8-flash", config={"tools": [tool]})
    [call] = chat.send_message(prompt).function_calls
    result = types.Part.from_function_response(
        name=call.name, response={"output": shell(**call.args)}
    )
    return "".join(chunk.text for chunk in chat.send_message_stream(result))


TURNS = {
    "anthropic": anthropic,
    "openai-chat": openai_chat,
    "openai-responses": openai_responses,
    "google-genai": google_genai,
}

print(TURNS[sys.argv[1]](sys.argv[2]))
