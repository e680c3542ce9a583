from npubolt.cli import main

main()
