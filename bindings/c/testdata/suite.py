"""Runs one file of mpi4py's test suite, from its folder, and prints each test's result on each rank."""

import importlib
import os
import sys
import traceback
import unittest
from typing import Any


class Printed(unittest.TestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        self.verdict = "passed"

    def stopTest(self, test: unittest.TestCase) -> None:
        print("result", self.verdict, test.id())

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.verdict = "skipped"

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.verdict = "failed"
        traceback.print_exception(*err)

    addFailure = addError


sys.path.insert(0, os.getcwd())
sys.modules["cupy"] = sys.modules["numba"] = None  # type: ignore[assignment]  # or spawning is skipped
# The suite takes gorun for the library that mpi4py was built with, and would excuse it that one's bugs.
vars(importlib.import_module("mpiunittest"))["skipMPI"] = lambda *_: lambda test: test
unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]).run(Printed())
