"""Prints the closing line of utils/check from lit's JSON results."""

import json
import sys


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        tests: list[dict[str, str]] = json.load(file)["tests"]
    tests = [test for test in tests if test["code"] != "EXCLUDED"]
    skipped = [t for t in tests if t["code"] in ("UNSUPPORTED", "SKIPPED")]
    for test in skipped:
        print(f"skipped {test['name']}: {test['output'].strip()}")
    passed = sum(test["code"] == "PASS" for test in tests)
    failed = len(tests) - passed - len(skipped)
    print(f"{passed} passed, {failed} failed"
          + (f", {len(skipped)} skipped" if skipped else ""))


if __name__ == "__main__":
    main()
