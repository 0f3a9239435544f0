"""Images: aligned ones, whose concepts are switches, and photographs, whose concepts are parts."""
