{
  tools: { profil: 'coding' },
}
