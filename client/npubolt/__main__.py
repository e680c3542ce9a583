from npubolt.cli.main import main

main()
