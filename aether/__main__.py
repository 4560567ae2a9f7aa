"""`python -m aether` is the `aether` command."""

from aether._cli.main import main

if __name__ == "__main__":
    main(prog_name="aether")
