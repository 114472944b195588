from voirdire.cli.main import main

main(prog_name="voirdire")
