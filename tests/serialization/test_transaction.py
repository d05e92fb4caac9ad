"""Replacing a model is atomic, and touches no file of the user's."""

import errno
import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import astgen
from astgen.errors import ModelError
from astgen.serialization.directory import read_description
from astgen.serialization.transaction import commit_model, lock_directory

SAVED_MODELS = Path(__file__).parents[1] / "model" / "format_3"
PAIRS = [("parks in oslo", "(lambda $0 e (and (park $0) (in $0 oslo:c)))"), ("parks", "(lambda $0 e (park $0))")]
USER_FILES = {"notes.txt": b"notes", "language_model.safetensors": b"the user's weights"}
OPERATIONS = ("fsync", "replace", "unlink", "mkdir", "rmdir")


def train(directory, decoder="ccg", **options):
    settings = {} if decoder == "ccg" else {"width": 8, "heads": 2, "recombine_entities": 0}
    options = {"language": "lambda", "steps": 2, "device": "cpu", "quiet": True, **options}
    return astgen.train(data=PAIRS, out=directory, decoder=decoder, settings=settings, **options)


def read_files(directory):
    return {path.name: path.read_bytes() if path.is_file() else None for path in directory.iterdir()}


def read_model(directory):
    """The description and the data that it refers to, whatever the files' names."""
    description = json.loads((directory / "model.json").read_bytes())
    files = description.pop("files")
    return description, {key: (directory / name).read_bytes() for key, name in files.items()}


def intercept_operations(patch, callback):
    """Calls `callback` before each file system operation, except for those that it makes itself."""
    is_active = False

    def wrap(operation):
        def call(*arguments, **options):
            nonlocal is_active
            if not is_active:
                is_active = True
                try:
                    callback()
                finally:
                    is_active = False
            return operation(*arguments, **options)

        return call

    for name in OPERATIONS:
        patch.setattr(os, name, wrap(getattr(os, name)))


@pytest.fixture
def directory(tmp_path):
    """Holds an ensemble in the current format, and files of the user's."""
    astgen.load(SAVED_MODELS / "ensemble").save(tmp_path / "model")
    for name, content in USER_FILES.items():
        (tmp_path / "model" / name).write_bytes(content)
    return tmp_path / "model"


@pytest.mark.parametrize("decoder", ["ccg", "transformer"])
def test_a_kill_at_any_operation_leaves_the_old_or_the_new_model(directory, tmp_path, monkeypatch, decoder):
    old_model, snapshots = read_model(directory), []
    with monkeypatch.context() as patch:
        # A snapshot is what SIGKILL would leave at that moment, since no cleanup has run.
        intercept_operations(
            patch, lambda: snapshots.append(shutil.copytree(directory, tmp_path / f"{len(snapshots)}"))
        )
        train(directory, decoder, overwrite=True)
    new_model, new_files = read_model(directory), read_files(directory)
    models = [read_model(snapshot) for snapshot in snapshots]
    commit_index = models.index(new_model)
    assert commit_index > 5
    assert models == [old_model] * commit_index + [new_model] * (len(models) - commit_index)
    for snapshot in snapshots:  # the next writer removes what the killed one left
        with lock_directory(snapshot):
            commit_model(snapshot, *new_model)
        shutil.rmtree(snapshot / "astgen-unfinished", ignore_errors=True)
        assert read_files(snapshot) == new_files
    assert USER_FILES.items() <= new_files.items()
    assert new_files.keys() - USER_FILES == {"model.json", "lexicon.lex" if decoder == "ccg" else "weights.safetensors"}


def test_a_killed_first_run_either_saved_its_model_or_can_be_repeated(tmp_path, monkeypatch):
    directory, snapshots = tmp_path / "model", []
    directory.mkdir()
    with monkeypatch.context() as patch:
        intercept_operations(
            patch, lambda: snapshots.append(shutil.copytree(directory, tmp_path / f"{len(snapshots)}"))
        )
        train(directory, "transformer")
    for snapshot in snapshots[::3]:
        if not (snapshot / "model.json").exists():
            with pytest.raises(ModelError, match=r"unfinished training run|there is no model"):
                astgen.load(snapshot)
            train(snapshot, "transformer", resume=True)
            assert read_files(snapshot).keys() == {"model.json", "weights.safetensors"}
        assert read_model(snapshot) == read_model(directory)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_any_operation_leaves_the_old_or_the_new_model(directory, tmp_path, monkeypatch, error):
    old_model = read_model(directory)
    new_model = (old_model[0] | {"max_steps": 7}, {"weights": b"new weights", "advisers": b"new members"})
    operation_count = failing_index = 0

    def fail_at_index():
        nonlocal operation_count
        operation_count += 1
        if operation_count == failing_index:
            raise error

    for failing_index in count(1):
        copy, operation_count = shutil.copytree(directory, tmp_path / f"{failing_index}"), 0
        with monkeypatch.context() as patch:
            intercept_operations(patch, fail_at_index)
            try:
                commit_model(copy, *new_model)
            except type(error):
                assert read_model(copy) in (old_model, new_model)
            else:
                assert read_model(copy) == new_model
        assert USER_FILES.items() <= read_files(copy).items()
        if operation_count < failing_index:
            break
    assert failing_index > 20


def test_a_running_training_excludes_others_until_it_is_killed(directory):
    script = f"""
import sys, astgen
from astgen.ccg.learner import Learner

def pause(*_):
    print("training", flush=True)
    sys.stdin.read()

Learner.learn = pause
astgen.train(data={PAIRS!r}, language="lambda", decoder="ccg", out=sys.argv[1], overwrite=True, quiet=True)
"""
    expected = astgen.load(directory).candidates("parks in oslo")
    command = [sys.executable, "-c", script, directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "training\n"
            with pytest.raises(ModelError, match="another training run"):
                train(directory, overwrite=True)
        finally:
            process.kill()
    assert astgen.load(directory).candidates("parks in oslo") == expected
    train(directory, overwrite=True)
    assert read_files(directory).keys() == {"model.json", "lexicon.lex", *USER_FILES}


@pytest.mark.parametrize(("decoder", "name"), [("ccg", "lexicon.lex"), ("transformer", "weights.safetensors")])
def test_a_users_file_with_a_default_name_is_kept(tmp_path, decoder, name):
    (tmp_path / name).write_bytes(b"the user's")
    for seed in (0, 1):
        expected = train(tmp_path, decoder, overwrite=True, seed=seed).generate("parks")
        assert astgen.load(tmp_path).generate("parks").code == expected.code
        assert (tmp_path / name).read_bytes() == b"the user's"
        assert len(read_files(tmp_path)) == 3


@pytest.mark.parametrize("content", [b'{"format": "layers-model"}', b"[]", b"notes"])
def test_another_programs_model_json_is_kept(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ModelError, match="does not describe an astgen model"):
        train(tmp_path, overwrite=True)
    assert read_files(tmp_path) == {"model.json": content}


def test_overwriting_an_earlier_format_removes_its_files(tmp_path):
    directory = shutil.copytree(SAVED_MODELS / "ensemble", tmp_path / "model")
    train(directory, overwrite=True)
    assert read_files(directory).keys() == {"model.json", "lexicon.lex"}


def test_load_starts_again_if_the_model_is_replaced_meanwhile(directory, monkeypatch):
    def read_and_replace(path):
        description = read_description(path)
        monkeypatch.undo()
        train(directory, overwrite=True)
        return description

    monkeypatch.setattr("astgen.model.loading.read_description", read_and_replace)
    assert repr(astgen.load(directory)).startswith("<CCG model")
