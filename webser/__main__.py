from webser.cli import main

main()
