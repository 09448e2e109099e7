import inspect
import re
import shlex
import shutil

import click

import opfor as package
from opfor.cli.main import opfor
from tests.manual import PAGES, ROOT, blocks, command_reference
from tests.support import free_port, run_opfor

PYTHON_PAGE = ROOT / "docs/reference/python.md"


def test_the_command_reference_is_current():
    listed = (ROOT / "docs/reference/commands.md").read_text()
    assert listed == command_reference(), "python -m tests.manual"


def test_every_link_leads_to_a_file_and_a_heading():
    linked = set()
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page.name, name)
            linked |= {target} if page.name == "README.md" else set()
    assert linked >= set(PAGES[1:]), "the README's table lists every page"


def test_every_command_that_is_shown_has_those_options():
    text = "".join(block for page in PAGES for block in blocks(page, "sh", "console"))
    lines = re.findall(r"^(?:\$ )?opfor (.*)", text.replace("\\\n", ""), re.MULTILINE)
    assert len(lines) > 40
    for line in lines:
        words, command = shlex.split(re.split(r" [&|>]", line)[0], comments=True), opfor
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
        known = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


def test_the_python_page_has_every_public_name_with_its_arguments():
    rows = re.findall(r"^\| `(\w+)(\(.*?\))?` \|", PYTHON_PAGE.read_text(), re.MULTILINE)
    documented = {name: arguments for name, arguments in rows if name in package.__all__}
    assert set(documented) == set(package.__all__)
    for name, arguments in documented.items():
        if arguments:
            every = inspect.signature(getattr(package, name)).parameters.values()
            bare = [inspect.Parameter(each.name, each.kind) for each in every]
            assert arguments == str(inspect.Signature(bare)), name


def test_python_examples_use_names_that_exist():
    code = "".join(block for page in PAGES for block in blocks(page, "python"))
    used = set(re.findall(r"(?<!from )\bopfor\.(\w+)", code))
    assert len(used) > 20
    assert used <= set(package.__all__)


def test_the_python_pages_pdus_come_back_over_loopback(capsys):
    url = f"'udp://127.0.0.1:{free_port()}'"
    exec(blocks(PYTHON_PAGE, "python")[-1].replace("er()", f"er({url})"), {})  # noqa: S102
    assert capsys.readouterr().out.split() == ["[[", "1", "10", "1]", "[", "1", "10", "2]]"]


def test_a_controller_takes_one_file_and_one_line(tmp_path, monkeypatch):
    page, package = ROOT / "docs/how-to/contributing.md", tmp_path / "source" / "opfor"
    shutil.copytree(ROOT / "opfor", package, ignore=shutil.ignore_patterns("__pycache__"))
    folder = package / "cgf/skirmish/controllers"
    (folder / "wary.py").write_text(blocks(page, "python")[0])
    registry = folder / "__init__.py"
    registry.write_text(registry.read_text().replace("table, tactics", "table, tactics, wary"))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for line in blocks(page, "sh")[0].splitlines():
        finished = run_opfor(*line.split()[1:], cwd=tmp_path)
        assert finished.returncode == 0, finished.stderr
    assert "keep_away" in finished.stdout
    assert 'controller = "wary"' in (tmp_path / "run/best.toml").read_text()
