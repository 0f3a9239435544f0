"""Named concepts that live in words or in discovered parts, and are read and edited there."""
