"""Reading PDFs, Word documents and pictures, in a process of their own."""
