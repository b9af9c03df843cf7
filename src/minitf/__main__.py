"""`python -m minitf script.py`: run a program in which `import tensorflow` gives minitf."""

from minitf._src.standin.command import main

if __name__ == "__main__":
    main()
