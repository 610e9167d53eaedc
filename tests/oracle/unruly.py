"""An adapter for lines that misbehaves as its first argument says.

It and its child write their process ids into the folder that the second names.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def answer(request):
    x, y = [row[0] for row in request["X"]], request["y"]
    mx, my = sum(x) / len(x), sum(y) / len(y)
    slope = sum((a - mx) * (b - my) for a, b in zip(x, y, strict=True))
    slope /= sum((a - mx) ** 2 for a in x)
    return {"id": request["id"], "coef": [slope], "intercept": my - slope * mx}


def misbehave(habit, reply):
    match habit:
        case "crashes":
            raise RuntimeError("no such solver")
        case "is killed":
            os.kill(os.getpid(), signal.SIGKILL)
        case "exits and leaves a child":
            sys.exit(0)
        case "hangs":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(600)
        case "prints debugging lines":
            print("fitting...")
        case "prints a debugging object":
            print('{"loss": 0.5}')
        case "floods one line":
            while True:
                sys.stdout.write("x" * 10_000)
        case "floods lines":
            while True:
                print("again")
        case "floods blank lines":
            while True:
                print()
        case "floods standard error":
            while True:
                sys.stderr.write("x" * 10_000)
        case "is wordy on standard error":
            sys.stderr.write("x" * 3_000_000)
        case "sends NaN":
            reply["coef"] = [float("nan")]
        case "sends null":
            reply["coef"] = [None]
        case "sends another id":
            reply["id"] = "other"
        case "sends bytes":
            return os.write(1, b"\xff\xfe\x00\n") and ""
        case "nests":
            return "[" * 100_000 + "\n"
        case "indents":
            return json.dumps(reply, indent=2) + "\n"
        case "ends no line":
            return json.dumps(reply)
        case "writes as Windows does":
            return "\ufeff" + json.dumps(reply) + "\r\n\r\n"
    return json.dumps(reply) + "\n"


def main(habit, folder, only_case=None):
    Path(folder, str(subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL).pid)).touch()
    Path(folder, str(os.getpid())).touch()
    if habit == "never reads":
        time.sleep(600)
    for line in sys.stdin:
        request = json.loads(line)
        reply = answer(request)
        spared = only_case not in (None, request["id"])
        sys.stdout.write(json.dumps(reply) + "\n" if spared else misbehave(habit, reply))
        if habit != "never flushes":
            sys.stdout.flush()
    if habit == "outstays its input":
        time.sleep(600)


if __name__ == "__main__":
    main(*sys.argv[1:])
