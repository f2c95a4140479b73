"""Runs the cases, each on a new PC, and makes the same checks after each."""

import itertools
import random
import shutil
import threading

from support.journey import GTX_1050, tiny_wheel
from support.mishaps import move_in

from sweep import interruptions, their_folder, troubles, witness
from sweep.steps import NEW_COURSE
from sweep.trial import Trial

WHOLE = troubles.CASES | their_folder.CASES | interruptions.CASES
CASES = WHOLE | interruptions.SINGLE_STEPS


class Sweep:
    """`lab` is a running lab with the lock and the depot of the stopped lab `model`."""

    def __init__(self, lab, model, seed):
        self._lab, self._model, self._seed = lab, model.pc("model"), seed
        self._undisturbed = witness.files_of(self._model)
        self._numbers, self._changing_the_lab = itertools.count(1), threading.Lock()
        tiny_wheel(lab.directory / "files", "course", "1.0")

    def run(self, case):
        """Returns whether the first run ended ready by itself. Raises AssertionError."""
        bare = case.startswith("bare/")
        trial = self._new_trial(case, bare)
        try:
            status = CASES[case](trial)
            trial.pc.server.shells.watcher = None
            report = trial.report()
            if status == 0 or (report and report["status"] == "ready"):
                assert report["status"] == "ready"
                witness.check_ready(trial, self._undisturbed)
            if NEW_COURSE[1] in trial.arguments:
                witness.check_previous_env(trial, self._undisturbed)

            rerun = trial.deploy()
            assert (rerun.code, trial.report()["status"]) == (0, "ready"), rerun
            if status == 0:
                assert not any(step["changed"] for step in trial.report()["steps"]), rerun
            else:
                witness.check_ready(trial, self._undisturbed)
            witness.check_nothing_else_was_touched(trial, had_conda=not bare)
            witness.check_controller_left_nothing(trial)
            return status == 0
        finally:
            trial.stop_controllers()
            with self._changing_the_lab:
                self._lab.remove(trial.pc.name)
            shutil.rmtree(trial.lab.directory)

    def _new_trial(self, case, bare):
        with self._changing_the_lab:
            name = f"pc{next(self._numbers):03}"
            pc = self._lab.add(name, [GTX_1050]) if bare else self._lab.add(name, like=self._model)
            trial = Trial(self._lab, pc, self._lab.directory.with_name(name), random.Random(f"{self._seed} {case}"))
        if bare:
            trial.set_foreign_path()
        else:
            move_in(pc, self._lab)
            pc.path(r"C:\Practice\installs.log").unlink()
            trial.was_reported_ready()
            trial.add_foreign_env()
        return trial
