from astgen.cli import main

main()
