from artdump.cli.process import main

main()
