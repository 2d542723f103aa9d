from artdump.cli.main import main

main()
