"""`python -m corvet.cli`"""

from corvet.cli.main import main

main(prog_name="corvet")
