"""DiConStruct, as published."""
