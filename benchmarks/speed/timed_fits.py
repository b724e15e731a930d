"""Time some fits, or `inspect`, on a file of check-ins, and print a line of JSON for each.

It runs as a script, under this commit or the first release, so it uses only what both have.
"""

import contextlib
import io
import json
import sys
import time
from typing import Any

import mobility_core as mc
from mobility_core import cli, threads
from mobility_core.evaluation import leaderboard


class EpochEnded(Exception):
    """Stops a fit."""


def latent(path: str) -> None:
    data = _prepared(mc.Dataset(mc.read_checkins(path), protocol="people"))
    affinity = _fit("affinity", data)
    _fit("cluster", data, base=affinity)
    started = time.process_time()
    mc.MODELS["affinity"].create(resamples=20).fit(data, base=affinity)
    _report("resamples", time.process_time() - started)


def mssrm(path: str) -> None:
    _fit("mssrm", _as_in_the_paper(path))


def lstpm(path: str) -> None:
    """The first epoch, with its check on the validation rows."""
    began: dict[str, float] = {}

    def watch(share: float, doing: str) -> None:
        began.setdefault(doing, time.process_time())
        if doing == "Training, epoch 2":
            raise EpochEnded

    with contextlib.suppress(EpochEnded):
        mc.MODELS["lstpm"].create().fit(_as_in_the_paper(path), watch)
    _report("lstpm", began["Training, epoch 2"] - began["Training, epoch 1"])


def inspect(path: str) -> None:
    """The whole process, with its imports."""
    with contextlib.redirect_stdout(io.StringIO()):
        if status := cli.main(["inspect", path]):
            sys.exit(status)
    _report("inspect", time.process_time())


def _as_in_the_paper(path: str) -> mc.Dataset:
    checkins = mc.read_checkins(path, mc.ReadOptions(clean=False))
    return _prepared(mc.Dataset(checkins, protocol="mssrm-paper"))


def _prepared(data: mc.Dataset) -> mc.Dataset:
    _ = data.domain  # laying the cells is no part of a fit
    return data


def _fit(name: str, data: mc.Dataset, base: mc.Model | None = None) -> mc.Model:
    model, started = mc.MODELS[name].create(), time.process_time()
    model.fit(data, base=base)
    seconds, results = time.process_time() - started, {name: mc.evaluate(model, data)}
    pooled, per_person = (
        leaderboard(results, average).set_index("metric")[["value", "low", "high"]].T.to_dict()
        for average in ("pooled", "per-person")
    )
    _report(name, seconds, pooled=pooled, per_person=per_person)
    return model


def _report(work: str, seconds: float, **scores: Any) -> None:
    print(json.dumps({"work": work, "seconds": seconds, **scores}), flush=True)


if __name__ == "__main__":
    threads.N_THREADS = 1
    {"latent": latent, "mssrm": mssrm, "lstpm": lstpm, "inspect": inspect}[sys.argv[1]](sys.argv[2])
