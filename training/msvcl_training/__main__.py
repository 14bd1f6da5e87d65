"""For `torchrun -m msvcl_training`."""

from msvcl_training.cli import main

if __name__ == "__main__":
    main()
