# What makeGorunCluster spawns. The arguments are the master's library folders.
.libPaths(commandArgs(trailingOnly = TRUE))
gorun:::serve_parent()
