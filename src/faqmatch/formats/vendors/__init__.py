"""What is particular to the files of Azure, Bot Framework, Kendra, QnABot and Rasa."""
