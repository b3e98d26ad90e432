import os
import select

from rocm_migrate.system.process import Runner
from tests.doctor.bench import SLEEP


def test_a_hung_programs_children_are_stopped_too(bench):
    pipe = bench.root / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    hung = bench.script("hung", f"{SLEEP} 600 > {pipe} & echo started; wait")
    outcome = Runner({}).run([str(hung)], 1)
    assert (outcome.stdout, outcome.ending) == ("started\n", "hung (timed out after 1 s)")
    assert select.select([reader], [], [], 30)[0]
    assert os.read(reader, 1) == b""  # its last writer has gone
    os.close(reader)


def test_a_program_that_prints_for_ever_is_stopped(bench):
    chatty = bench.script("chatty", f"while :; do echo more; {SLEEP} 0.05; done")
    assert Runner({}).run([str(chatty)], 0.2, steps=2).timed_out_after


def test_a_file_that_is_no_program(bench):
    outcome = Runner({}).run([str(bench.file("notes", "text"))], 30)
    assert outcome.complaint == "could not be started: Permission denied"
