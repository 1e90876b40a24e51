"""Runs `emberlog export` on the executors of a Spark cluster.

    spark-submit spark/export_fleet.py --binary target/release/emberlog --to DIR SOURCE...

The driver lists the logs, and each task exports a share of them. DIR has to be a directory that every executor has
mounted at that path, and the sources have to be readable from there.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator

from pyspark import SparkContext, SparkFiles

# Few enough paths for one command line.
MOST_LOGS_IN_A_TASK = 2_000


def attempts(binary: str, sources: list[str]) -> list[list[str]]:
    """The paths of each attempt. Copies stay together, so that one task picks the fullest.

    Runs that share an id stay together too. The export keeps each of them.
    """
    listed = subprocess.run(
        [binary, "ls", "--format=json", "--columns=app_id,attempt,path", "--", *sources], stdout=subprocess.PIPE
    )
    if listed.returncode != 0:
        sys.exit(listed.returncode)
    copies: dict[tuple[str, str], list[str]] = defaultdict(list)
    for log in json.loads(listed.stdout):
        copies[log["app_id"] or log["path"], log["attempt"] or ""].append(log["path"])
    return [copies[key] for key in sorted(copies)]


def create(binary: str, sources: list[str], to: str) -> None:
    """Has emberlog check DIR against the sources as a whole, which no task sees, and make its folders."""
    run = subprocess.run([binary, "export", "--prepare", "--to", to, "--", *sources])
    if run.returncode != 0:
        sys.exit(run.returncode)


def openable(path: str) -> str:
    """A log in a bundle is reached through the bundle."""
    return path if os.path.exists(path) else path.split("!/")[0]


def absolute(source: str) -> str:
    return os.path.abspath(source) if os.path.exists(source) else source


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--to", required=True, metavar="DIR")
    parser.add_argument("--binary", default=shutil.which("emberlog"), help="is sent to the executors")
    options = parser.parse_args()
    if not options.binary:
        parser.error("emberlog is not on PATH; name it with --binary")
    binary, to = os.path.abspath(options.binary), os.path.realpath(options.to)
    sources = [absolute(source) for source in options.sources]
    if "://" in options.to:
        parser.error("--to takes a mounted directory, not a URL")
    work = attempts(binary, sources)
    create(binary, sources, to)

    def export(share: Iterator[list[str]]) -> Iterator[tuple[str, str]]:
        if not os.path.isdir(to):
            raise FileNotFoundError(f"{to} is not mounted on this executor")
        if paths := sorted({openable(path) for copies in share for path in copies}):
            command = [SparkFiles.get(os.path.basename(binary)), "export", "--no-cache", "--to", to, "--", *paths]
            run = subprocess.run(command, capture_output=True, text=True, errors="replace")
            # Sources that cannot be read are reported. Anything else is worth another attempt at the task.
            if run.returncode not in (0, 2) or "error: cannot export to" in run.stderr:
                raise RuntimeError(run.stderr)
            yield run.stdout, run.stderr

    with SparkContext(appName="emberlog export") as context:
        context.addFile(binary)
        tasks = max(2 * context.defaultParallelism, len(work) // MOST_LOGS_IN_A_TASK + 1)
        for counts, problems in context.parallelize(work, tasks).mapPartitions(export).collect():
            sys.stdout.write(counts)
            sys.stderr.write(problems)


if __name__ == "__main__":
    main()
