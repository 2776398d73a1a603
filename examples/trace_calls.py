"""Call tracing: each function says when it is entered, and what it returns.

ourocc -fplugin=examples/trace_calls.py -run examples/hello.c
"""

import ourocc


@ourocc.function_pass
def trace_calls(function):
    shown = [each for each in function.parameters if each.type == "i32"]
    listed = ", ".join(f"{each.name}=%d" for each in shown)
    function.at_entry().call("printf", f"> {function.name}({listed})\n", *shown)
    for ending in function.instructions("return"):
        results = [each for each in ending.operands if each.type == "i32"]
        text = f"< {function.name}{' = %d' * len(results)} at line {ending.location.line}\n"
        ending.before().call("printf", text, *results)
