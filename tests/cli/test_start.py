"""A command loads only what it needs, since loading can take longer than its work."""

import subprocess
import sys


def test_a_tree_loads_no_other_command(tmp_path):
    (table := tmp_path / "table.csv").write_text("x,y\n1.5,a\n2,b\n3,a\n4,b\n")
    command = [sys.executable, "-v", "-m", "reference.cli", "tree", table, "--target", "y"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "import 'reference.tree'" in log
    for module in ("reference.linear", "reference.oracle"):
        assert f"import '{module}'" not in log
