"""Every option of the commands and of the Python functions, each declared once.

An option is a field of a dataclass, which gives its name, type, help, limits and default:

    repeats: Annotated[int, Spec("Ask this many times.", limits=Range(1, 1000))] = 1

`groups` has the options that several commands share. `commands` has a class for each command, which inherits its groups
and adds what it alone takes. The api makes a function's signature and help from that class, and the command line its
flags. Nothing here imports numpy or pydantic, so that the command line can show its help at once.
"""
