"""The command line. Each command is a module in commands/, whose `help` says what it does.

plain_command     the commands' base class, and small shared options
overview          the list of commands that --help prints
choosing          finds a project, study or run by name
scene_options     the options for reading scenes
fixation_options  the options for reading fixations
"""
