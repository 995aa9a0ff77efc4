"""lit's shell tests, with every failure counting.

lit joins RUN lines with &&, which turns "set -e" off, so a loop would report
only its last command. Here each test also starts in an empty directory that
holds the files that split-file finds in it.
"""

import os
import shutil
import subprocess

import lit.formats
import lit.Test
import lit.TestRunner as runner


class StrictShell(lit.formats.FileBasedTest):
    def execute(self, test, lit_config):
        lines = runner.parseIntegratedTestScript(test)
        if isinstance(lines, lit.Test.Result):
            return lines
        parent, base = runner.getTempPaths(test)
        lines = runner.applySubstitutions(
            lines, runner.getDefaultSubstitutions(test, parent, base),
            {feature: True for feature in test.config.available_features},
            recursion_limit=test.config.recursiveExpansionLimit)

        directory, source = base + ".tmp", test.getSourcePath()
        shutil.rmtree(directory, ignore_errors=True)
        os.makedirs(directory)
        script = ["set -exo pipefail"]
        with open(source, encoding="utf-8") as file:
            if "\n#--- " in file.read():
                script.append(f"split-file '{source}' '{directory}' && "
                              f"cd '{directory}'")
        for line in lines:
            where, command = line.split(") ", 1)
            script += [f": '{where.removeprefix('%dbg(')}'", command,
                       "test $? = 0"]

        run = subprocess.run(
            ["bash", "-c", "\n".join(script)], cwd=directory, check=False,
            env=test.config.environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return lit.Test.Result(
            lit.Test.FAIL if run.returncode else lit.Test.PASS,
            run.stdout.decode(errors="replace"))
