import subprocess
import sys
from pathlib import Path


def test_training_that_is_killed_mid_epoch_resumes_to_the_same_weights():
    script = Path(__file__).parents[2] / "examples/resume_from_parquet.py"
    lines = subprocess.check_output([sys.executable, script], text=True).splitlines()
    assert lines[3:5] == ["Killed at step 87.", "Starting at step 80."]
    assert lines[-1] == "The weights are the same." and lines[1] == lines[5]
