if __name__ == "__main__":
    from conformance.cli import main

    main()
