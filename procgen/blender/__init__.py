"""Everything that needs bpy. Import it only in a process that can be thrown away."""
