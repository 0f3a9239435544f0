"""Parts of photographs: found among an encoder's patches, and removed or added in the real picture."""
