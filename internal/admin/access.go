package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"gofs/internal/display"
	"gofs/internal/wire/auth"
	"gofs/internal/wire/rpc"
	"gofs/proto/gofspb"
	"gofs/proto/hadooppb"
)

// Moment writes a time for a person, to the minute.
func Moment(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04 MST") }

// CreateToken makes a user's token or a join secret.
func (c *Cluster) CreateToken(ctx context.Context, request *gofspb.TokenRequest) (*gofspb.TokenReply, error) {
	return rpc.CreateToken.Call(ctx, c.namenode, request)
}

// SignIn returns a short-lived token of the user's own, and the HTTP address of a namenode that runs.
func (c *Cluster) SignIn(ctx context.Context) (session *gofspb.TokenReply, address string, err error) {
	if session, err = rpc.SignIn.Call(ctx, c.namenode, &hadooppb.Empty{}); err != nil {
		return nil, "", fmt.Errorf("cannot sign in: %w", err)
	}
	status, err := rpc.ClusterStatus.Call(ctx, c.namenode, &hadooppb.Empty{})
	return session, status.GetHttpAddress(), err
}

// grants returns the hosts or else the tokens that have not expired, oldest first.
func (c *Cluster) grants(ctx context.Context, hosts bool) ([]*gofspb.Grant, error) {
	reply, err := rpc.ListGrants.Call(ctx, c.namenode, &hadooppb.Empty{})
	grants := slices.DeleteFunc(reply.GetGrants(), func(grant *gofspb.Grant) bool {
		return (grant.Claims.Kind == gofspb.Claims_HOST) != hosts || !hosts && grant.Claims.ExpiresMs < time.Now().UnixMilli()
	})
	slices.SortFunc(grants, func(a, b *gofspb.Grant) int { return cmp.Compare(a.Claims.IssuedMs, b.Claims.IssuedMs) })
	return grants, err
}

func (c *Cluster) table() *tabwriter.Writer {
	return tabwriter.NewWriter(c.options.Out, 0, 0, 2, ' ', 0)
}

// ListTokens prints the tokens and join secrets that work.
func (c *Cluster) ListTokens(ctx context.Context) error {
	tokens, err := c.grants(ctx, false)
	if err != nil {
		return err
	}
	table := c.table()
	fmt.Fprintln(table, "ID\tUSER\tGROUPS\tCREATED\tEXPIRES")
	for _, token := range tokens {
		claims := token.Claims
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", auth.FormatID(claims.Id), display.Escape(cmp.Or(claims.User, "(join secret)")),
			display.Escape(cmp.Or(strings.Join(claims.Groups, ","), "-")), Moment(claims.IssuedMs), Moment(claims.ExpiresMs))
	}
	return table.Flush()
}

// RevokeTokens fails unless every ID is that of a token, so that a typo changes nothing.
func (c *Cluster) RevokeTokens(ctx context.Context, texts []string) error {
	tokens, err := c.grants(ctx, false)
	if err != nil {
		return err
	}
	var chosen []*gofspb.Claims
	for _, text := range texts {
		i := slices.IndexFunc(tokens, func(token *gofspb.Grant) bool { return strings.EqualFold(auth.FormatID(token.Claims.Id), text) })
		if i < 0 {
			// Only the start is quoted, in case it is the token itself.
			return fmt.Errorf("no token that works has the ID %.20q; `gofs token list` shows them", text)
		}
		chosen = append(chosen, tokens[i].Claims)
	}
	for _, claims := range chosen {
		if _, err := rpc.Revoke.Call(ctx, c.namenode, &gofspb.RevokeRequest{Id: claims.Id}); err != nil {
			return err
		}
		c.printf("Revoked %s (%s).\n", auth.FormatID(claims.Id), display.Escape(cmp.Or(claims.User, "join secret")))
	}
	return nil
}

// ChangePolicy changes one of the lists, and prints them.
func (c *Cluster) ChangePolicy(ctx context.Context, change *gofspb.PolicyChange) error {
	if _, err := rpc.ChangePolicy.Call(ctx, c.namenode, change); err != nil {
		return err
	}
	return c.ShowPolicy(ctx)
}

// ShowPolicy prints the networks of stock clients, and the users who may submit code.
func (c *Cluster) ShowPolicy(ctx context.Context) error {
	reply, err := rpc.ListGrants.Call(ctx, c.namenode, &hadooppb.Empty{})
	if err != nil {
		return err
	}
	table := c.table()
	fmt.Fprintln(table, "Stock clients get in from:\n  a node's own host\tas their OS user, or with a token")
	for _, network := range reply.Policy.GetNetworks() {
		how := "with a token"
		if network.Trusted {
			how = "as any user, on their word"
		}
		fmt.Fprintf(table, "  %s\t%s, unencrypted\n", network.Prefix, how)
	}
	fmt.Fprintln(table, "Their own code may be run by:\n  the cluster's owner")
	for _, user := range reply.Policy.GetCoders() {
		fmt.Fprintln(table, " ", display.Escape(user))
	}
	return table.Flush()
}

// PrintAuthority prints the certificate of the cluster's authority, which is no secret.
func (c *Cluster) PrintAuthority(ctx context.Context) error {
	reply, err := rpc.GetAuthority.Call(ctx, c.namenode, &hadooppb.Empty{})
	if err == nil {
		_, err = c.options.Out.Write(reply.Pem)
	}
	return err
}
