from postcrunch.cli import main

main()
