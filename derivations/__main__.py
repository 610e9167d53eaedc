from derivations.proof.command import main

if __name__ == "__main__":
    main()
