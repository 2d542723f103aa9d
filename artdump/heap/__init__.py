"""The heap as the runtime has it: real objects, their true sizes, and their references."""
