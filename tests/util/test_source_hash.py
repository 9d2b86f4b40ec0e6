import ast
from pathlib import Path

import corvet
from corvet.util.source_hash import IMPORT


def test_the_pattern_finds_each_import_that_the_parser_does():
    for path in Path(corvet.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(code := path.read_text())))
        parsed = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        parsed |= {one.name for node in nodes if isinstance(node, ast.Import) for one in node.names}
        ours = {name for name in parsed if name.split(".")[0] == "corvet"}
        assert ours <= {package for package, _ in IMPORT.findall(code)}, path
