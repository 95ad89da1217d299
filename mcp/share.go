package mcp

import "thole/internal/api"

func shareTools() []Tool {
	return []Tool{
		tool("session_share", api.SessionShare, Changes,
			"Show the user a file in their editor: text at a line, an image, video, HTML or PDF."),
	}
}
