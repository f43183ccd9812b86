"""The gallery check: one person under two labels, and faces under the wrong one."""
