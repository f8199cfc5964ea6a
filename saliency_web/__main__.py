from saliency_web.cli import main

main()
