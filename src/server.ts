export default { id: "opencode-spillover", server: async () => ({}), setup: async () => {} }
