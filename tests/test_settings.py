import subprocess
import sys

import pytest

from astgen.ccg.settings import CcgSettings
from astgen.errors import TrainingError
from astgen.training.neural.config import TrainingConfig


def test_overrides_replace_defaults_and_a_single_name_is_a_list():
    config = TrainingConfig.from_settings({"width": 64, "warmup": 0.5}, {"warmup": 0, "spellings": "lower"})
    assert (config.network.width, config.warmup, config.spellings, config.copy) == (64, 0, ("lower",), True)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"depth": 1}, "unknown setting 'depth'; the settings are: .*width"),
        ({"width": 0}, "^width=0: should be greater than or equal to 1"),
        ({"width": True}, "width=True: should be a valid integer"),
        ({"width": 2.5}, "width=2.5: should be a valid integer"),
        ({"width": 64, "heads": 3}, "^heads=3 must divide width=64$"),
        ({"dropout": 1}, "dropout=1: should be less than 1"),
        ({"learning_rate": float("nan")}, "learning_rate=nan"),
        ({"max_epochs": 0}, "max_epochs=0: should be greater than 0"),
        ({"copy": "no"}, "copy='no': should be a valid boolean"),
        ({"precision": "int8"}, "precision='int8': should be 'auto'"),
        ({"spellings": ["lower", "loud"]}, "unknown spelling 'loud'; choose from: "),
        ({"rewrites": [["(", ""]]}, r"rewrites.0=\['\(', ''\]: should be a regular expression"),
        ({"rewrites": [["a", r"\g<name>"]]}, "rewrites.0=.*should be a regular expression"),
    ],
)
def test_an_error_names_the_setting_and_its_value(overrides, message):
    with pytest.raises(TrainingError, match=message):
        TrainingConfig.from_settings({}, overrides)


@pytest.mark.parametrize(
    ("values", "message"),
    [({"window": -1}, "window=-1"), ({"update": "x"}, "update='x'"), ({"without": "x"}, r"without=\['x'\]")],
)
def test_ccg_settings_are_validated(values, message):
    with pytest.raises(TrainingError, match=message):
        CcgSettings.from_mapping(values)


def test_the_config_classes_import_neither_torch_nor_pydantic():
    script = "import sys, astgen.training.neural.config; print({'torch', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
