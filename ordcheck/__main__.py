from ordcheck.cli import main

main()
