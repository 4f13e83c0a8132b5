from reanalogy.cli.main import main

main()
