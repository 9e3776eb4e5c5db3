"""`agentkit grade`, for instructors. No lesson uses this folder."""
