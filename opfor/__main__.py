from opfor.cli.main import main

main()
